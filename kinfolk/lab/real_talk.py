"""Active speaker detection on lively footage, in which only each clip's speaker is labelled.

The labels of faces are model-labelled: a person's face is the one that talks most in their clips.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering
from kinfolk.arbiter.recognition.talkers import SPOKE, joined
from kinfolk.arbiter.vectors import pooled
from kinfolk.embeddings.interface import Networks
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.given_lips import LipEvidence, Mouthing
from kinfolk.lab.media import open_path
from kinfolk.lab.tables import Table, share
from kinfolk.lab.talking import Pair, fit
from kinfolk.sensing.active_speaker.av_offset import LAGS_S, AvOffset
from kinfolk.sensing.active_speaker.detector import SeenLips
from kinfolk.sensing.active_speaker.lips import read_mouth, read_voice
from kinfolk.sensing.active_speaker.synchrony import Mixtures
from kinfolk.sensing.active_speaker.talking import TalkingScale, talking_logit
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.vad import WINDOW_S
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.patches import FacePatch
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import IN_SYNCHRONY, Encounter, Vector

_TALKS = 0.6
"""The evidence of a logit of about 1."""
_SEEN_SHARE = 0.8
_LIVELY_WEIGHT = 4
"""There are far fewer such clips than studio ones."""
_MAX_LAG_S = 0.21
"""Each clip was cut with an offset of its own."""


@dataclass(frozen=True, eq=False)
class Shot:
    """One face during one utterance."""

    person: str
    """Who speaks."""
    file: Path
    face: Vector
    patches: Sequence[FacePatch]
    segment: Segment
    logit: float
    is_speaker: bool = False

    @property
    def pair(self) -> Pair | None:
        mouth, audio = read_mouth(self.patches), self.segment.windows.ravel()
        return Pair("", self.person, mouth, audio).shifted(-self.segment.start_s) if mouth else None


def read_shots(people: Iterable[Person], networks: Networks) -> Iterator[Shot]:
    """Leave out the faces that are neither clearly the speaker's nor clearly another's."""
    faces = networks.face_embedder.calibration
    for person in people:
        shots = [s for file in person.files for s in _shots(person.name, file, networks)]
        talkers = LeaderClustering[Shot](faces.same_similarity)
        for shot in sorted((s for s in shots if s.logit > 1), key=lambda s: -s.logit):
            talkers.add(Cluster(shot.face, shot.segment.speech_s, [shot]))
        for shot in shots if talkers.clusters else ():
            likeness = shot.face @ talkers.clusters[0].centroid
            if not 0.7 * faces.same_similarity < likeness < faces.name_similarity:
                yield replace(shot, is_speaker=bool(likeness >= faces.name_similarity))


def halves(shots: Sequence[Shot]) -> tuple[list[Shot], list[Shot]]:
    """Return the shots for fitting, which are every second person's, and the others."""
    fitted = sorted({shot.person for shot in shots})[::2]
    return [s for s in shots if s.person in fitted], [s for s in shots if s.person not in fitted]


def fit_mixtures(studio: Sequence[Pair], shots: Sequence[Shot]) -> Mixtures:
    """A fit on the studio alone finds each lively clip's offset, and then all are fitted on."""
    first, aligned = fit(studio), list[Pair]()
    talking = (shot for shot in shots if shot.is_speaker and shot.logit > 0.5)
    for _, same_clip in groupby(talking, key=lambda shot: shot.file):
        if pairs := [pair for shot in same_clip if (pair := shot.pair)]:
            fits = np.sum([first.evidence(p.mouth, read_voice(p.audio), 0) for p in pairs], axis=0)
            lag_s = LAGS_S[np.where(np.abs(LAGS_S) < _MAX_LAG_S, fits, -np.inf).argmax()]
            aligned += [pair.shifted(-lag_s) for pair in pairs]
    return fit([*studio, *aligned * _LIVELY_WEIGHT])


def fit_scale(shots: Sequence[Shot]) -> TalkingScale:
    logits, labels = [[shot.logit] for shot in shots], [shot.is_speaker for shot in shots]
    line = LogisticRegression(class_weight="balanced").fit(logits, labels)
    return TalkingScale(round(line.coef_.item(), 3), round(line.intercept_.item(), 3))


def measure(
    shots: Sequence[Shot], seconds: int, networks: Networks, mixtures: Mixtures, scale: TalkingScale
) -> dict[Mouthing, list[LipEvidence]]:
    """Return the evidence of talking and of synchrony, for each stretch of that length.

    A stretch's offset is learned from the speaker's other stretches in the same clip.
    """
    stretches = [stretch for shot in shots for stretch in _stretches(shot, seconds, networks)]
    spoken = [stretch for stretch in stretches if stretch.is_speaker]
    found: dict[Mouthing, list[LipEvidence]] = {kind: [] for kind in Mouthing}
    rng = np.random.default_rng(0)

    def at_lags(shot: Shot, heard: Segment) -> np.ndarray:
        mouth, voice = read_mouth(shot.patches), read_voice(heard.windows.ravel())
        return mixtures.evidence(mouth, voice, shot.segment.start_s) if mouth else 0 * LAGS_S

    own = {stretch: at_lags(stretch, stretch.segment) for stretch in stretches}
    for stretch in stretches:
        offset = AvOffset.of_a_file()
        for other in spoken:
            if other.file == stretch.file and other.segment.start_s != stretch.segment.start_s:
                offset.learn(own[other])
        kind = Mouthing.SPEAKER if stretch.is_speaker else Mouthing.LISTENER
        found[kind].append((scale.evidence(stretch.logit, 1), offset.weigh(own[stretch])))
        if stretch.is_speaker and (others := [s for s in spoken if s.person != stretch.person]):
            dub = replace(
                others[rng.integers(len(others))].segment, start_s=stretch.segment.start_s
            )
            talking = scale.evidence(*_logit(networks, stretch.patches, dub) or (0, 0))
            found[Mouthing.DUBBED].append((talking, offset.weigh(at_lags(stretch, dub))))
    return found


def table(found: Mapping[int, Mapping[Mouthing, Sequence[LipEvidence]]]) -> Table:
    rows = []
    for seconds, kinds in found.items():
        for kind, given in kinds.items():
            passes = [(t > _TALKS, s > IN_SYNCHRONY, joined(t, s) > SPOKE) for t, s in given]
            counts = (share(sum(column), len(given)) for column in zip(*passes, strict=True))
            rows.append((f"{seconds} s", kind, *counts))
    headings = (
        "Speech",
        "Face",
        "Talks, by LR-ASD",
        "Passes the lip-sync check",
        "Counts as speaking",
    )
    return Table("talking-lively", headings, rows)


def _shots(person: str, file: Path, networks: Networks) -> Iterator[Shot]:
    perception = Perception(networks, "", AvOffset.of_a_file())
    encounters: list[Encounter] = []
    with open_path(file) as media:
        for event in media.events() if isinstance(media, Recording) else ():
            encounters += perception.step(event).complete
    for encounter in (*encounters, *perception.finish().complete):
        lips = encounter.lips
        assert isinstance(lips, SeenLips)
        for track in encounter.tracks:
            patches = lips.patches[track.id]
            if (seen := _logit(networks, patches, lips.segment)) and seen[1] > _SEEN_SHARE / 2:
                yield Shot(person, file, pooled(track), patches, lips.segment, seen[0])


def _stretches(shot: Shot, seconds: int, networks: Networks) -> Iterator[Shot]:
    count, whole = round(seconds / WINDOW_S), shot.segment
    first, last = np.flatnonzero(whole.spoken)[[0, -1]].tolist()
    for start in range(first, last + 2 - count, count):
        part = whole.split(start)[1].split(count)[0]
        seen = part.spoken.mean() > _SEEN_SHARE and _logit(networks, shot.patches, part)
        if seen and seen[1] > _SEEN_SHARE:
            yield replace(shot, segment=part, logit=seen[0])


def _logit(
    networks: Networks, patches: Sequence[FacePatch], segment: Segment
) -> tuple[float, float] | None:
    detector = networks.talking_detector
    return talking_logit(detector, patches, segment, 0) if detector else None
