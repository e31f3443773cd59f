"""Finds the faces and the voices in one file, without deciding whose they are."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from kinfolk.arbiter.recognition.clustering import Cluster, OnlineClustering, main_of, varied
from kinfolk.arbiter.recognition.likeness import Thresholds, centroid_of, speech_in
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment.faces import NewLooks, main_box, main_track
from kinfolk.enrollment.speech import pieces_of, tell_apart
from kinfolk.files import MediaFile
from kinfolk.pipeline.pipeline import Pipeline, StepResult
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sources.files.media import Photo, Recording, open_media
from kinfolk.values import Box, Capture, Encounter, Look, Picture, Track
from kinfolk.words import Flaw, Modality

MAX_READ_S = 600.0
"""Ten minutes hold far more than is kept, so the rest of a recording is not decoded."""
_UNUSABLE = frozenset({Flaw.DARK, Flaw.BRIGHT, Flaw.FAR, Flaw.DOUBTFUL, Flaw.MIXED})
"""A file cannot be taken again as a pose can, so its lesser flaws are put up with."""
_MAX_FACES = 10
_MAX_PIECES = 25
_COMPANION_AREA = 0.25
_LOOKS_A_SAMPLE = 4
_LIP_SHARE = 0.3
"""The talking check passes about 0.6 of a person's own speech and under 0.1 of another's."""


@dataclass(eq=False)
class FileContents:
    """What one file holds."""

    file: str
    sought: str
    """What a file of its kind was searched for, for saying that there was none."""
    faces: list[Cluster] = field(default_factory=list)
    voices: list[Cluster] = field(default_factory=list)
    main_face: Cluster | None = None
    """The face that the file is plainly about, if there is one."""
    companions: list[Cluster] = field(default_factory=list)
    """The other faces that could be meant: whole, and at least half as wide as the largest."""
    talkers: dict[Capture, Cluster] = field(default_factory=dict)
    """The face whose lips went with a piece of speech."""
    flaws: Counter[Flaw] = field(default_factory=Counter)
    """Why faces or speech were passed over."""
    damage: str | None = None
    cut_short: bool = False

    def admits(self, flaws: frozenset[Flaw]) -> bool:
        self.flaws.update(flaws & _UNUSABLE)
        return not flaws & _UNUSABLE

    def voices_with(self, face: Cluster | None) -> list[Cluster]:
        """Return the voices that can belong to a face, or to nobody if the file shows none."""
        if face is None:
            return [] if self.faces else self.voices
        in_step = [
            voice
            for voice in self.voices
            if speech_in(piece for piece in voice.captures if self.talkers.get(piece) is face)
            >= _LIP_SHARE * speech_in(voice.captures)
        ]
        return in_step or (self.voices if face is self.main_face else [])


def read(file: MediaFile, networks: Networks) -> FileContents:
    """Raise BadInputError if the file cannot be read."""
    with open_media(file) as media:
        if isinstance(media, Photo):
            return _read_photo(file.name, media.picture, networks)
        return _RecordingReader(file.name, networks).read(media)


def _read_photo(name: str, picture: Picture, networks: Networks) -> FileContents:
    finding = FileContents(name, "face")
    looks = look_at(picture, networks)
    # A face that is too dark to keep may still be the one meant, so it counts here.
    main = main_box(_clear_boxes(looks), picture.shape[1], picture.shape[0])
    for look in looks:
        if finding.admits(look.flaws):
            captures = [Capture(look.crop, look.embedding, name)]
            face = Cluster(centroid_of(captures, networks.face_embedder.calibration), 1.0, captures)
            finding.faces.append(face)
            if look.box is main:
                finding.main_face = face
            elif look.box.area >= _COMPANION_AREA * looks[0].box.area and not look.flaws:
                finding.companions.append(face)
    return finding


def _clear_boxes(looks: Sequence[Look]) -> list[Box]:
    return [look.box for look in looks if Flaw.DOUBTFUL not in look.flaws]


class _RecordingReader:
    def __init__(self, name: str, networks: Networks) -> None:
        self._finding = FileContents(name, "speech")
        self._networks = networks
        self._perception = Perception(networks, "", AvOffset.of_a_file())
        self._pipeline = Pipeline.for_enrollment(
            self._perception, lambda u: not u.flaws & _UNUSABLE
        )
        self._new_looks = NewLooks()
        calibration = networks.face_embedder.calibration
        self._crowd = OnlineClustering(
            calibration, Thresholds.of(Modality.FACE, calibration).within_recording, _MAX_FACES
        )
        self._as_main: Counter[Cluster] = Counter()
        self._pieces: list[Capture] = []

    def read(self, recording: Recording) -> FileContents:
        finding = self._finding
        for event in recording.events():
            if event.at_s > MAX_READ_S:
                finding.cut_short = True
                break
            self._take(self._pipeline.step(event))
        self._take(self._pipeline.finish())
        if recording.has_picture:
            finding.sought = "face or speech" if recording.has_sound else "face"
        finding.damage = recording.damage
        finding.faces = self._crowd.subjects
        finding.main_face = main_of({face: self._as_main[face] for face in finding.faces})
        finding.companions = [] if finding.main_face else finding.faces
        finding.voices = tell_apart(self._pieces, self._networks)
        for face in finding.faces:
            face.captures = varied(face.captures, math.ceil(face.weight / _LOOKS_A_SAMPLE))
        for voice in finding.voices:
            kept = [piece for piece in self._pieces if piece in voice.captures]
            voice.captures = varied(kept, _MAX_PIECES)
        held = {piece for voice in finding.voices for piece in voice.captures}
        finding.talkers = {piece: face for piece, face in finding.talkers.items() if piece in held}
        return finding

    def _take(self, result: StepResult) -> None:
        if result.tracks is not None:
            self._see([track.face for track in result.tracks])
        for encounter in result.outcomes:
            if self._finding.admits(encounter.utterance.flaws):
                self._hear(encounter)

    def _see(self, tracks: Sequence[Track]) -> None:
        for track, look in self._new_looks.of(tracks):
            if self._finding.admits(look.flaws) and self._perception.latest:
                face = self._crowd.add(self._capture(look))
                self._as_main[face] += track is main_track(tracks, self._perception.latest)

    def _capture(self, look: Look) -> Capture:
        return Capture(look.crop, look.embedding, self._finding.file)

    def _hear(self, encounter: Encounter) -> None:
        pieces = pieces_of(encounter.utterance, self._finding.file, self._networks)
        self._pieces += pieces
        talking = [track for track in encounter.tracks if encounter.is_talking(track)]
        if len(talking) == 1 and (face := self._crowd.find(self._capture(talking[0].looks[-1]))):
            self._finding.talkers.update(dict.fromkeys(pieces, face))
