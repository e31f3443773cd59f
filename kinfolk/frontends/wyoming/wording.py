"""What the proxy changes in the recogniser's answers. All else passes as it came."""

from dataclasses import replace

from wyoming.event import Event

from kinfolk.sources.live.wyoming_events import MalformedEventError

_BRACKETS = str.maketrans("[]", "()")


def with_name(transcript: Event, name: str | None) -> Event:
    """Put `[name]` before the text. No other square brackets are left to pass for a name."""
    text = transcript.data.get("text")
    if not isinstance(text, str) or not text.strip():
        return transcript
    text = text.translate(_BRACKETS)
    if name is not None:
        text = f"[{name.translate(_BRACKETS)}] {text.lstrip()}"
    return replace(transcript, data=transcript.data | {"text": text})


def for_room(info: Event, room: str) -> Event:
    """Offer only speech-to-text, under names that tell one room's port from another's."""
    programs = info.data.get("asr") or []
    if not isinstance(programs, list) or not all(isinstance(p, dict) for p in programs):
        raise MalformedEventError("It described itself in a way that cannot be read.")
    named = [program | {"name": f"{program.get('name')}{_suffix(room)}"} for program in programs]
    return Event(info.type, {"asr": named})


def for_recogniser(selection: Event, room: str) -> Event:
    """Give a program that a client has chosen its own name back."""
    name = str(selection.data.get("name")).removesuffix(_suffix(room))
    return replace(selection, data=selection.data | {"name": name})


def _suffix(room: str) -> str:
    return f" (Kinfolk, {room})"
