"""Trying sensors beside those that the daemon holds, and saying what they gave."""

from dataclasses import dataclass

from kinfolk.cancellation import stop_if_cancelled
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.trial import Trial, run_trials
from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sensing.vision.jpeg import base64_jpeg
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import SourceKind, kind_of, without_login
from kinfolk.sources.live.inbox import Inbox
from kinfolk.words import Flaw, Modality


@dataclass(frozen=True)
class Tried:
    works: bool
    trouble: str | None
    """Why it does not work, or is of no use as it is."""
    jpeg: str | None = None
    """As the camera sends it, whatever the room's `rotate`."""
    size_px: tuple[int, int] | None = None
    frames_per_s: float | None = None
    face_px: int | None = None
    """The width of the largest face in view."""
    face_is_small: bool = False


def try_room(home: OpenHome, room: Room) -> dict[Modality, Tried]:
    """It stores nothing, and recognises nobody."""
    inbox, networks = Inbox(), home.household.networks
    sharers = [other for other in home.household.settings.rooms if _feeds(other) & _feeds(room)]
    with home.control.trying(room, inbox, sharers) as stop_if_paused:

        def check() -> None:
            stop_if_cancelled()
            stop_if_paused()

        trials = run_trials(inbox, check)
    return {modality: _tried(trials[room.name, modality], networks) for modality in room.sources}


def _feeds(room: Room) -> set[str]:
    """A device serves one reader, and so does many a small network camera.

    A device has several names, so all of a kind count as one.
    """
    return {
        modality if kind_of(source, modality) is SourceKind.DEVICE else without_login(source)
        for modality, source in room.sources.items()
    }


def _tried(trial: Trial, networks: Networks) -> Tried:
    if not trial.works:
        return Tried(False, trial.detail)
    if not trial.frame:
        return Tried(True, trial.flaw)
    picture = trial.frame.pixels.bgr()
    face = next(iter(look_at(picture, networks)), None)
    return Tried(
        works=True,
        trouble=trial.flaw,
        jpeg=base64_jpeg(picture),
        size_px=(picture.shape[1], picture.shape[0]),
        frames_per_s=trial.frames_per_s,
        face_px=round(face.box.width) if face else None,
        face_is_small=face is not None and Flaw.FAR in face.flaws,
    )
