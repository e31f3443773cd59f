"""The summary of the pipeline's results for one file: a small note of each track and utterance."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

import cv2

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.talkers import MAX_FACES_CHECKED
from kinfolk.arbiter.vectors import unit
from kinfolk.offline.read_ahead import ReadAhead
from kinfolk.offline.shots import Cuts, held
from kinfolk.offline.snapshot import Snapshot
from kinfolk.parallel import side_threads
from kinfolk.pipeline.naming import NamedFace
from kinfolk.pipeline.pipeline import Pipeline
from kinfolk.pipeline.turns import SpeechTurn
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.geometry import shrink
from kinfolk.values import Look, Probe, Track, Vector, Verdict
from kinfolk.words import Modality

_THUMBNAIL_PX = 72
_WAITING_TURNS = 2
"""For their lips to be read on the second core. Each holds the mouths of all in view."""
_GLANCE_S = 0.001
"""What a verdict weighs before any time has passed."""


@dataclass(eq=False)
class Appearance:
    """One face track from beginning to end. It holds no frame, so hours of them are small."""

    start_s: float
    end_s: float
    total: Vector
    """The sum of the embeddings of its looks."""
    track: Track
    """As it last stood, without its looks."""
    looks: int = 0
    latest_look_s: float = -1.0
    clear: bool = False
    """Whether any look had no flaw. Most objects that pass for a face have none such."""
    thumbnail: bytes = b""
    """A JPEG."""
    prominence: float = 0.0
    """Its area, summed over time."""
    named_s: defaultdict[str | None, float] = field(default_factory=lambda: defaultdict(float))
    """How long it had each person's id."""
    verdicts: dict[str | None, Verdict] = field(default_factory=dict)
    """The latest under each id, with the mean confidence over that time."""
    beside: set["Appearance"] = field(default_factory=set)
    """Those that were in view with it, which are other people."""

    def see(self, track: Track, verdict: Verdict) -> None:
        for look in track.looks:
            if look.at_s > self.latest_look_s:
                if not self.thumbnail or not (self.clear or look.flaws):
                    self.thumbnail, self.clear = _thumbnail(look), not look.flaws
                self.total += look.embedding
                self.looks += 1
                self.latest_look_s = look.at_s
        passed_s, id = track.last_s - self.track.last_s + _GLANCE_S, verdict.person_id
        self.track = replace(track, looks=())
        self.prominence += passed_s * track.box.area
        self.named_s[id] += passed_s
        mean = self.verdicts.get(id, verdict).confidence
        mean += (verdict.confidence - mean) * passed_s / self.named_s[id]
        self.verdicts[id] = replace(verdict, confidence=mean)

    def verdict(self, galleries: Galleries) -> Verdict:
        """Give the name that it had longest, or that it once had and all its looks bear out."""
        longest = max(self.named_s, key=self.named_s.__getitem__)
        whole = galleries.judge_embedding(Modality.FACE, unit(self.total)).person_id
        return self.verdicts.get(longest or whole) or self.verdicts[None]


@dataclass(frozen=True, eq=False)
class Turn:
    """One utterance."""

    start_s: float
    end_s: float
    voice: Probe
    verdict: Verdict
    talker: int | None
    """The track of the active speaker."""


@dataclass
class Observations:
    appearances: dict[int, Appearance] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)


def observe(snapshot: Snapshot, events: Iterator[Frame | Sound], talkers: bool) -> Observations:
    """With `talkers`, look for the active speaker of unknown voices too, which is costly."""
    ahead = ReadAhead(snapshot.networks)
    with closing(ahead.events(events)) as decoded:
        return _observe(replace(snapshot, networks=ahead.networks).pipeline(), decoded, talkers)


def _observe(pipeline: Pipeline, events: Iterable[Frame | Sound], talkers: bool) -> Observations:
    found, cuts = Observations(), Cuts()
    in_view: list[Appearance] = []

    def watched() -> Iterator[Frame | Sound]:
        for event in held(events):
            if isinstance(event, Frame):
                cuts.see(event)
            for seen in in_view:  # On screen until the frame that shows them gone.
                seen.end_s = max(seen.end_s, event.at_s)
            yield event

    hearing: deque[Future[Turn]] = deque()
    with side_threads(1) as submit:
        for result in pipeline.play(watched()):
            if result.faces is not None:
                in_view = [_see(found, person, cuts) for person in result.faces]
                for seen in in_view:
                    seen.beside.update(in_view)
            hearing += [submit(partial(_hear, turn, talkers)) for turn in result.turns]
            while len(hearing) > _WAITING_TURNS:
                found.turns.append(hearing.popleft().result())
        found.turns += [turn.result() for turn in hearing]
    return found


def _see(found: Observations, person: NamedFace, cuts: Cuts) -> Appearance:
    track = person.face
    if not (seen := found.appearances.get(track.id)):
        start_s, nothing = cuts.arrival_s(track.box, track.first_s), 0 * track.looks[0].embedding
        seen = found.appearances[track.id] = Appearance(start_s, track.last_s, nothing, track)
    seen.see(track, person.verdict)
    return seen


def _hear(turn: SpeechTurn, talkers: bool) -> Turn:
    encounter, speaker, said = turn.encounter, turn.speaker, turn.encounter.utterance
    # Being in the picture says little in a film, which may have a voice-over.
    verdict = speaker.voice if speaker.is_presumed else speaker.verdict
    talker = speaker.track_id if verdict.person_id else None
    if talkers and verdict.person_id is None:
        largest = sorted(encounter.tracks, key=lambda track: -track.box.area)[:MAX_FACES_CHECKED]
        talker = next((track.id for track in largest if encounter.is_talking(track)), None)
    voice = Probe(said.embedding, said.clip.speech_s)
    return Turn(said.start_s, said.end_s, voice, verdict, talker)


def _thumbnail(look: Look) -> bytes:
    small = shrink(look.crop.pixels, _THUMBNAIL_PX, _THUMBNAIL_PX)
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
