"""Takes a `kinfolk` command line, and succeeds if it will open a local microphone."""

import argparse
import os
import sys
from pathlib import Path

from kinfolk.errors import KinfolkError
from kinfolk.home import Home
from kinfolk.settings import DEFAULT_SENSOR, Room, with_sensors
from kinfolk.settings_file import load_settings
from kinfolk.sources.live.addresses import SourceKind, kind_of
from kinfolk.words import Modality


def rooms_in_use(words: list[str]) -> list[Room]:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("words", nargs="*")
    for option in ("--room", "--camera", "--microphone", "--models"):
        parser.add_argument(option, nargs="?")
    given, others = parser.parse_known_intermixed_args(words)
    settings = load_settings(Home.find().settings_file)
    chosen = settings.room(given.room or "")
    named = with_sensors(chosen, None, given.microphone)
    match [*given.words, *(word for word in others if not word.startswith("-"))]:
        case ["enroll", _name]:
            return [named]
        case ["enroll", *_]:
            return []
        case _:
            return [named if room is chosen else room for room in settings.rooms]


def is_local(microphone: str | None) -> bool:
    if microphone == DEFAULT_SENSOR:
        return has_sound_system()
    return microphone is not None and kind_of(microphone, Modality.VOICE) is SourceKind.DEVICE


def has_sound_system() -> bool:
    """Without one there is no default microphone, and no reason to ask for sudo."""
    server = Path(os.environ.get("XDG_RUNTIME_DIR", "/run"), "pulse")
    places = Path("/dev/snd"), server, Path("/etc/asound.conf"), Path.home() / ".asoundrc"
    named = os.environ.keys() & {"PULSE_SERVER", "ALSA_CONFIG_PATH"}
    return bool(named) or any(place.exists() for place in places)


if __name__ == "__main__":
    try:
        sys.exit(not any(is_local(room.microphone) for room in rooms_in_use(sys.argv[1:])))
    except KinfolkError:
        sys.exit(1)  # The command itself is about to say what is wrong.
