"""Finds the faces and the voices in one file, without deciding whose they are."""

import math
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from kinfolk.arbiter.recognition.clustering import Cluster, singleton, varied
from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.arbiter.recognition.prominence import main_face, main_of
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment.faces import FaceClusters
from kinfolk.enrollment.files.own_speech import Witness
from kinfolk.enrollment.files.selection import Offer
from kinfolk.enrollment.speech import cut, pieces_of, tell_apart
from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.parallel import Submit, side_threads
from kinfolk.pipeline.pipeline import Pipeline, StepResult
from kinfolk.results import Problem
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sources.files.media import Photo, open_media, within_memory
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import Capture, Clip, Encounter, Lips, Picture, Track
from kinfolk.words import Flaw

MAX_READ_S = 600.0
"""Ten minutes hold far more than is kept, so the rest of a recording is not decoded."""
_UNUSABLE = frozenset({Flaw.DARK, Flaw.BRIGHT, Flaw.FAR, Flaw.DOUBTFUL, Flaw.MIXED})
"""A file cannot be taken again as a pose can, so its lesser flaws are put up with."""
_AHEAD_FILES, _AHEAD_PIXELS = 8, 13_000_000
"""What may still wait for its search when the next file is opened: one photo from a phone."""
_MAX_FACES = 10
_MAX_PIECES = 25
_COMPANION_AREA = 0.25
"""A whole face at least half as wide as the largest is more than a bystander."""
_LOOKS_A_SAMPLE = 4
_LIP_SHARE = 0.3
"""The synchrony check passes about 0.6 of a person's own speech and under 0.1 of another's."""
_PART_S = 1.0
"""Who talks is asked for so much speech at a time. Shorter parts give less sure answers."""
_TALKS, _SILENT = 1.0, -1.0
"""Log-likelihood ratios that a mouth talks."""


@dataclass(eq=False)
class FileContents:
    """What one file holds."""

    file: str
    sought: str
    """What a file of its kind was searched for, for saying that there was none."""
    faces: Offer = field(default_factory=Offer)
    voices: list[Cluster[Capture]] = field(default_factory=list)
    witnesses: dict[Capture, Witness] = field(default_factory=dict)
    """For each piece of speech, in the order in which they were heard."""
    flaws: Counter[Flaw] = field(default_factory=Counter)
    """Why faces or speech were passed over."""
    damage: str | None = None
    cut_short: bool = False

    def admits(self, flaws: frozenset[Flaw]) -> bool:
        self.flaws.update(flaws & _UNUSABLE)
        return not flaws & _UNUSABLE

    def voices_with(self, face: Cluster[Capture] | None) -> Offer:
        """Return the voices that can belong to a face, or to nobody if the file shows none."""
        if face is None and self.faces.clusters:
            return Offer()
        in_step, possible = [], []
        for voice in self.voices:
            least_s = _LIP_SHARE * speech_in(voice.members)
            seen = [(piece, self.witnesses[piece]) for piece in voice.members]
            if face and speech_in(piece for piece, w in seen if w.talker is face) >= least_s:
                in_step.append(voice)
            if speech_in(piece for piece, w in seen if w.rules_out(face)) < least_s:
                possible.append(voice)
        voices = in_step or (possible if face is self.faces.main else [])
        return Offer(voices, main_of({voice: voice.weight for voice in voices}))


def read_all(files: Iterable[MediaFile], networks: Networks) -> Generator[FileContents | Problem]:
    """Yield in the files' order. Photos are searched on other threads while the next is decoded."""
    pending: deque[_Reading] = deque()
    with side_threads() as submit:
        for file in files:
            pending.append(_begin(file, networks, submit))
            while len(pending) > _AHEAD_FILES or sum(r.pixels for r in pending) > _AHEAD_PIXELS:
                yield pending.popleft().outcome()
        yield from (reading.outcome() for reading in pending)


class _Reading(NamedTuple):
    outcome: Callable[[], FileContents | Problem]
    pixels: int = 0
    """That are held until then."""


def _begin(file: MediaFile, networks: Networks, submit: Submit) -> _Reading:
    """It has finished with the file when it returns, since the next upload may replace it."""
    outcome: FileContents | Problem
    try:
        with open_media(file) as media:
            if isinstance(media, Photo):
                search = submit(partial(_search, file.name, media.picture, networks))
                return _Reading(search.result, math.prod(media.picture.shape[:2]))
            outcome = _RecordingReader(file.name, networks).read(media)
    except BadInputError as error:
        outcome = Problem(file.name, str(error))
    return _Reading(lambda: outcome)


def _search(name: str, picture: Picture, networks: Networks) -> FileContents | Problem:
    try:
        with within_memory(name):
            return _read_photo(name, picture, networks)
    except BadInputError as error:
        return Problem(name, str(error))


def _read_photo(name: str, picture: Picture, networks: Networks) -> FileContents:
    contents = FileContents(name, "face")
    looks = look_at(picture, networks)
    # A face that is too dark to keep may still be the one meant, so it counts here.
    main = main_face((x for x in looks if Flaw.DOUBTFUL not in x.flaws), *picture.shape[:2])
    for look in looks:
        if contents.admits(look.flaws):
            capture = Capture(look.crop, look.embedding, name)
            face = singleton(capture, networks.face_embedder.calibration)
            contents.faces.clusters.append(face)
            if not look.frontal:
                contents.faces.turned.append(face)
            if look is main:
                contents.faces.main = face
            elif look.box.area >= _COMPANION_AREA * looks[0].box.area and not look.flaws:
                contents.faces.companions.append(face)
    return contents


class _RecordingReader:
    def __init__(self, name: str, networks: Networks) -> None:
        self._contents = FileContents(name, "speech")
        self._networks = networks
        self._perception = Perception(networks, "", AvOffset.of_a_file())
        self._pipeline = Pipeline.for_enrollment(
            self._perception, lambda u: not u.flaws & _UNUSABLE
        )
        self._faces = FaceClusters(networks.face_embedder.calibration, _MAX_FACES)
        self._as_main: Counter[Cluster[Capture]] = Counter()
        self._turned: Counter[Cluster[Capture]] = Counter()
        self._face_of: dict[int, Cluster[Capture]] = {}
        """By a track's id."""

    def read(self, recording: Recording) -> FileContents:
        contents = self._contents
        for event in recording.events():
            if event.at_s > MAX_READ_S:
                contents.cut_short = True
                break
            self._take(self._pipeline.step(event))
        self._take(self._pipeline.finish())
        if recording.has_picture:
            contents.sought = "face or speech" if recording.has_sound else "face"
        contents.damage = recording.damage
        faces = self._faces.clusters
        main = main_of({face: self._as_main[face] for face in faces})
        turned = [face for face in faces if 2 * self._turned[face] > face.weight]
        contents.faces = Offer(faces, main, [] if main else faces, turned)
        contents.voices = tell_apart(contents.witnesses, self._networks)
        for face in faces:
            face.members = varied(face.members, math.ceil(face.weight / _LOOKS_A_SAMPLE))
        for voice in contents.voices:
            kept = [piece for piece in contents.witnesses if piece in voice.members]
            voice.members = varied(kept, _MAX_PIECES)
        held = {piece for voice in contents.voices for piece in voice.members}
        contents.witnesses = {p: seen for p, seen in contents.witnesses.items() if p in held}
        return contents

    def _take(self, result: StepResult) -> None:
        if result.faces is not None:
            self._see([track.face for track in result.faces])
        for encounter in result.outcomes:
            self._hear(encounter)

    def _see(self, tracks: Sequence[Track]) -> None:
        for track in self._faces.with_new_looks(tracks):
            if self._contents.admits(track.looks[-1].flaws) and (frame := self._perception.latest):
                face = self._face_of[track.id] = self._faces.add(self._capture(track))
                self._turned[face] += not track.looks[-1].frontal
                self._as_main[face] += track is main_face(tracks, *frame.pixels.grey().shape)

    def _capture(self, track: Track) -> Capture:
        return Capture(track.looks[-1].crop, track.looks[-1].embedding, self._contents.file)

    def _hear(self, encounter: Encounter) -> None:
        """Cut an utterance where the face that talks changes, as it does when laughter follows."""
        contents, utterance = self._contents, encounter.utterance
        tracks = [track for track in encounter.tracks if track.id in self._face_of]
        parts = encounter.lips.parts(_PART_S) if tracks else []
        seen = [(clip, self._witness(tracks, lips)) for clip, lips in parts]
        in_step = next((self._face_of[t.id] for t in tracks if encounter.is_talking(t)), None)
        if not any(witness.talker for _, witness in seen):
            if contents.admits(utterance.flaws):
                witness = Witness(in_step, in_synchrony=True) if in_step else _whole(seen)
                pieces = pieces_of(utterance, contents.file, self._networks)
                contents.witnesses |= dict.fromkeys(pieces, witness)
            return
        for talker, parts_seen in groupby(seen, lambda part: part[1].talker):
            run = list(parts_seen)
            if talker or Flaw.MIXED not in utterance.flaws:
                audio = np.concatenate([clip.audio for clip, _ in run])
                witness = replace(_whole(run), in_synchrony=bool(talker) and talker is in_step)
                contents.witnesses |= dict.fromkeys(
                    cut(audio, contents.file, self._networks), witness
                )

    def _witness(self, tracks: Sequence[Track], lips: Lips) -> Witness:
        """Where two mouths talk, neither has said it."""
        ratios = [(self._face_of[track.id], lips.talking(track)) for track in tracks]
        talkers = {face for face, ratio in ratios if ratio >= _TALKS}
        silent = frozenset(face for face, ratio in ratios if ratio <= _SILENT) - talkers
        return Witness(talkers.pop() if len(talkers) == 1 else None, silent)


def _whole(run: Sequence[tuple[Clip, Witness]]) -> Witness:
    """Join parts that have the same talker. A face is silent if it is so in half of them."""
    silent = Counter(face for _, witness in run for face in witness.silent)
    talker = run[0][1].talker if run else None
    return Witness(talker, frozenset(face for face in silent if 2 * silent[face] >= len(run)))
