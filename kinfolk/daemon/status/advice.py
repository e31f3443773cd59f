"""What would help, by fixed rules over a room's figures. A room that works well gets nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kinfolk.daemon.status.report import Advice, RoomStatus, SpeechFigures
from kinfolk.results import Person
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import SourceKind, kind_of
from kinfolk.words import Modality

MIN_FRAMES_PER_S = 9
"""Lips open and close about four times a second, which fewer frames than twice that cannot show."""
_NEARER = "move the camera nearer to where people are"
_LIGHT = "put a light on, or let the camera use its night mode"
_FACING = "put the camera at head height, facing the door or where people look"


@dataclass(frozen=True)
class AdviceParameters:
    """Raising a least count delays its advice. Lowering it lets chance give some."""

    least_faces: int = 15
    least_bodies: int = 30
    least_visits: int = 3
    """Before people are said to face away, which any one of them may do for a while."""
    least_utterances: int = 20
    least_commands: int = 8
    mostly: float = 0.7
    """The share from which a flaw is the room's, and not the moment's."""
    seldom: float = 0.2
    well_named: float = 0.8
    """From this share, small faces are doing no harm. Raising it advises rooms that work."""
    poorly_named: float = 0.5
    tiny_face_px: int = 30
    """Narrower faces get advice even if members are named, since strangers are noticed late."""
    face_of_body: float = 0.3
    """A face's width over the shorter side of its body's box."""
    found_face_px: int = 20
    """Narrower faces are often missed. So is any that is under `found_face_share` of the width."""
    found_face_share: float = 1 / 40
    large_stream_px: int = 1280
    """From this width, a face that is small is too small a share of the picture to be found."""
    often_clipped: float = 0.3
    never_sounded_s: float = 20
    silent_s: float = 12 * 3600
    """Some microphones give pure silence in a quiet room. Lowering it advises them each night."""


_RULES = AdviceParameters()


def too_few_frames(frames_per_s: float) -> str:
    return (
        f"{frames_per_s:.0f} frames a second are too few to see who is talking. "
        "Set the camera to 15 or more."
    )


def advise_home(rooms: Sequence[Room], people: Sequence[Person]) -> Iterator[Advice]:
    if not rooms:
        yield Advice("no_room", None, "There is no room, so nobody is noticed. Add one.")
    for room in rooms:
        if not (room.sources or room.wyoming_port or room.occupancy_topic):
            text = f"{room.name} has no camera, microphone or voice satellite. Give it one."
            yield Advice("no_sensor", room.name, text)
    if not people:
        text = "Nobody is enrolled, so everyone is unknown."
        yield Advice("nobody_enrolled", None, text, "Start with: kinfolk enroll NAME")
    sees = any(room.camera for room in rooms)
    hears = any(room.microphone or room.wyoming_port for room in rooms)
    for what, is_used, lacking in (
        ("face", sees, [person.person for person in people if not person.faces]),
        ("voice", hears, [person.person for person in people if not person.voices]),
    ):
        if is_used and lacking:
            text = f"No {what} is enrolled for {', '.join(lacking)}. Enroll them again to add it."
            yield Advice(f"no_{what}", None, text, "Run: kinfolk enroll NAME")


def advise_room(status: RoomStatus, room: Room, people: Sequence[Person]) -> Iterator[Advice]:
    """A sensor that is not delivering has worse trouble, and its figures may be stale."""
    works = {sensor.sensor for sensor in status.sensors if sensor.state.delivers}
    found: list[tuple[str, str]] = []
    if Modality.FACE.sensor in works:
        found += [*_on_faces(status, room), *_on_bodies(status, room), *_on_frames(status, room)]
    has_voices = any(person.voices for person in people)
    if Modality.VOICE.sensor in works:
        found += _on_sound(status)
        found += _on_speech(status.speech, room.name) if has_voices else ()
    found += _on_commands(status.commands, room.name) if has_voices else ()
    return (Advice(topic, room.name, text) for topic, text in found)


def _on_faces(status: RoomStatus, room: Room) -> Iterator[tuple[str, str]]:
    faces, are = status.faces, f"Faces in {room.name} are"
    if faces.views < _RULES.least_faces or faces.width_px is None:
        return
    named = status.people.named or 0
    does_harm = named < _RULES.poorly_named
    if _mostly(faces.small) and (named < _RULES.well_named or faces.width_px < _RULES.tiny_face_px):
        yield "small_faces", f"{are} {faces.width_px} px wide: {_for_larger(status, room)}."
    if _mostly(faces.dark) and does_harm:
        yield "dark", f"{are} too dark: put a light on, or point the camera away from the window."
    if _mostly(faces.turned) and does_harm and status.people.visits >= _RULES.least_visits:
        yield "turned_away", f"{are} mostly turned away or bowed: {_FACING}."


def _on_bodies(status: RoomStatus, room: Room) -> Iterator[tuple[str, str]]:
    """For a room in which people are seen, and hardly ever their faces."""
    people, seen = status.people, f"People are seen in {room.name}, but"
    if people.views < _RULES.least_bodies or people.body_px is None:
        return
    if (people.with_face or 0) > _RULES.seldom or (people.named or 0) >= _RULES.poorly_named:
        return
    face_px = people.body_px * _RULES.face_of_body
    least_share_px = (status.camera.width_px or 0) * _RULES.found_face_share
    if _mostly(people.in_the_dark):
        yield "dark_room", f"{seen} it is too dark to find their faces: {_LIGHT}."
    elif face_px < max(_RULES.found_face_px, least_share_px):
        cure = _NEARER if face_px < least_share_px else _for_larger(status, room)
        yield "distant_people", f"{seen} their faces are too small to be found: {cure}."
    elif people.visits >= _RULES.least_visits:
        yield "no_faces", f"{seen} seldom their faces: {_FACING}."


def _for_larger(status: RoomStatus, room: Room) -> str:
    """A webcam is always opened at one size."""
    is_webcam = kind_of(room.camera or "", Modality.FACE) is SourceKind.DEVICE
    if is_webcam or (status.camera.width_px or 0) >= _RULES.large_stream_px:
        return _NEARER
    return "use the camera's larger stream, or move it nearer"


def _on_frames(status: RoomStatus, room: Room) -> Iterator[tuple[str, str]]:
    rate, hears = status.camera.full_frames_per_s, room.microphone or room.wyoming_port
    if hears and rate is not None and round(rate) < MIN_FRAMES_PER_S:
        yield "few_frames", f"In {room.name}, {too_few_frames(rate)}"


def _on_sound(status: RoomStatus) -> Iterator[tuple[str, str]]:
    microphone = f"The microphone in {status.room}"
    if status.silent_s >= (_RULES.silent_s if status.has_sounded else _RULES.never_sounded_s):
        yield "silent", f"{microphone} gives pure silence. Check that it is not muted."
    if _clips(status.speech):
        yield "clipping", f"{microphone} is so loud that speech is distorted: turn its gain down."


def _on_speech(speech: SpeechFigures, room: str) -> Iterator[tuple[str, str]]:
    if (
        speech.heard < _RULES.least_utterances
        or (named := speech.named or 0) >= _RULES.poorly_named
    ):
        return
    share = f"{named:.0%} of the speech in {room} is named."
    if (speech.television or 0) >= (1 - named) / 2:
        why = "A television played during most of the rest, which lowers the share and is no fault."
        yield "television", f"{share} {why}"
    elif named + (speech.short or 0) < _RULES.poorly_named and not _clips(speech):
        cure = _for_voices(speech, "microphone")
        yield "speech_unnamed", f"{share} Unless the rest is visitors or a radio, {cure}."


def _on_commands(commands: SpeechFigures, room: str) -> Iterator[tuple[str, str]]:
    named = commands.named or 0
    if commands.heard >= _RULES.least_commands and named < _RULES.poorly_named:
        is_brief = (commands.short or 0) >= (1 - named) * _RULES.mostly
        cure = "say a few words more" if is_brief else _for_voices(commands, "satellite")
        share = f"{named:.0%} of the voice commands in {room} are named."
        yield "commands_unnamed", f"{share} If members gave the rest, {cure}."


def _for_voices(speech: SpeechFigures, device: str) -> str:
    if _clips(speech):
        return f"turn the {device}'s gain down, since it distorts them"
    if _mostly(speech.noisy):
        return f"move the {device} nearer to people, and away from noise"
    return f"enroll each member's voice through that room's {device}"


def _clips(speech: SpeechFigures) -> bool:
    return speech.heard >= _RULES.least_commands and (speech.clipped or 0) >= _RULES.often_clipped


def _mostly(share: float | None) -> bool:
    return (share or 0) >= _RULES.mostly
