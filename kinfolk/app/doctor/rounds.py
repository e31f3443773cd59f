"""Runs the checks in turn. Only the settings, the daemon or the store can cut the round short."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from kinfolk.app import wiring
from kinfolk.app.client import Client
from kinfolk.app.doctor import bus, devices
from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.app.doctor.learning import RoomFacts, can_learn
from kinfolk.errors import KinfolkError, StoreError
from kinfolk.home import Home
from kinfolk.installation import how_to_forbid_swap, how_to_start
from kinfolk.sensing.events import SensorState
from kinfolk.service.machine import user_unit
from kinfolk.service.system import Places
from kinfolk.settings import Room, with_sensors
from kinfolk.settings_file import load_settings
from kinfolk.sources.live.addresses import describe
from kinfolk.words import Modality

Facts: TypeAlias = Mapping[str, Any]
"""What the operation `checkup.facts` gives."""

_LOW_DISK_BYTES = 50_000_000
_RESULTS = {SensorState.WORKING: Result.OK} | {s: Result.FAILED for s in SensorState if s.fails}
_NO_READING = "no reading. If that lasts after somebody walks in, check the topic's spelling."
_SWAPPED = "The kernel may swap the daemon's memory to disk, visitors' pictures included."


def check_all(
    camera: str | None, microphone: str | None, room: str, models: Path | None
) -> Iterator[Finding]:
    home = Home.find()
    settings = None
    try:
        settings = load_settings(home.settings_file)
        where = "From" if home.settings_file.exists() else "The defaults, since there is no"
        yield Finding("settings", Result.OK, f"{where} {home.settings_file}.")
    except KinfolkError as error:
        yield Finding("settings", Result.FAILED, str(error))
    if settings is None:
        yield from devices.list_devices()
        return
    client = Client(models)
    try:
        facts = client.call("checkup.facts")
    except KinfolkError as error:
        yield Finding(
            "store" if isinstance(error, StoreError) else "daemon", Result.FAILED, str(error)
        )
        return
    yield from devices.list_devices()
    yield _check_store(facts)
    # The system service has its own copy of the models, which it loaded as it started.
    if not facts["running"] or Path(facts["store"]) == home.store_file:
        yield from _check_models(models, facts["running"])
    yield from (Finding("detector", Result.NOTE, lack) for lack in facts["lacking"])
    yield _check_daemon(facts)
    yield bus.check_bus(facts["bus"], facts["running"])
    yield from _check_components(client)
    if facts["running"] and facts["can_be_swapped"]:
        yield Finding("swap", Result.NOTE, f"{_SWAPPED} {how_to_forbid_swap()}")
    if camera is not None or microphone is not None:
        yield from _try_rooms([with_sensors(settings.room(room), camera, microphone)], facts)
    elif facts["running"]:
        yield from _ask_about_rooms(facts)
    elif not facts["paused"]:
        yield from _try_rooms([settings.room(room)] if room else settings.rooms, facts)


def _check_models(folder: Path | None, running: bool) -> Iterator[Finding]:
    """A running daemon tells for itself which optional networks it lacks."""
    try:
        networks = wiring.load(folder)
    except KinfolkError as error:
        yield Finding("models", Result.FAILED, str(error))
        return
    yield Finding("models", Result.OK, "The face and voice models load.")
    lacks = () if running else (network.lack() for network in networks.optional)
    yield from (Finding("detector", Result.NOTE, lack) for lack in lacks if lack)


def _check_components(client: Client) -> Iterator[Finding]:
    """Whoever holds the home does the asking, since the settings may be another account's."""
    try:
        for found in client.call("checkup.components"):
            result = Result.OK if found["works"] else Result.FAILED
            yield Finding(found["component"], result, found["detail"], found["room"])
    except KinfolkError as error:
        yield Finding("daemon", Result.FAILED, str(error))


def _check_store(facts: Facts) -> Finding:
    if facts["damaged"]:
        cure = "Bring back a backup with `kinfolk restore FILE`."
        return Finding("store", Result.FAILED, f"{facts['store']} is damaged. {cure}")
    if facts["read_only"]:
        cure = "If the disk is failing, save the household now with `kinfolk backup FILE`."
        return Finding("store", Result.FAILED, f"{facts['store']} cannot be written. {cure}")
    if facts["free_bytes"] < _LOW_DISK_BYTES:
        left = f"Only {facts['free_bytes'] // 1_000_000} MB are free beside {facts['store']}."
        return Finding("store", Result.FAILED, f"{left} Free some space, or learning will stop.")
    if not facts["people"]:
        return Finding("store", Result.NOTE, "Nobody is enrolled. Start with: kinfolk enroll NAME")
    return Finding(
        "store", Result.OK, f"{facts['store']} is whole, with {facts['people']} enrolled."
    )


def _check_daemon(facts: Facts) -> Finding:
    if facts["paused"] and facts["sitting"]:
        return Finding("daemon", Result.NOTE, "Paused, but an enrollment has its sensors open.")
    if facts["paused_for_command"]:
        return Finding("daemon", Result.NOTE, "Paused while the command given to `pause` runs.")
    if facts["paused"]:
        return Finding("daemon", Result.NOTE, "Paused, so no sensor is on. Try: kinfolk resume")
    if Path(facts["store"]) == (service := Places().home).store_file and facts["running"]:
        return Finding("daemon", Result.OK, f"The system service runs, on {service.settings_file}.")
    if facts["running"]:
        return Finding("daemon", Result.OK, "Running.")
    if user_unit().exists():
        cure = "See why with: systemctl --user status kinfolk"
        return Finding("daemon", Result.NOTE, f"The service does not answer. {cure}")
    return Finding("daemon", Result.NOTE, f"Not running. {how_to_start()}")


def _ask_about_rooms(facts: Facts) -> Iterator[Finding]:
    """The daemon has the devices, and knows how they are doing."""
    for room in facts["rooms"]:
        works = {}
        for sensor in (s for s in facts["sensors"] if s["room"] == room["room"]):
            works[sensor["sensor"]] = SensorState(sensor["state"]).delivers
            detail = f"{sensor['source']}: {sensor['state']}. {sensor['detail']}".rstrip()
            result = _RESULTS.get(sensor["state"], Result.NOTE)
            yield Finding(sensor["sensor"], result, detail, room["room"])
        yield from _check_readings(facts, room["room"])
        yield _can_learn(facts, room["room"], works)


def _check_readings(facts: Facts, room: str) -> Iterator[Finding]:
    if any((p["room"], p["component"]) == (room, "occupancy") for p in facts["problems"]):
        return  # It is among the components that fail.
    for sensor in (s for s in facts["occupancy_sensors"] if s["room"] == room):
        if sensor["reading"] is None:
            result, state = Result.NOTE, _NO_READING
        else:
            result, state = Result.OK, "on." if sensor["reading"] else "off."
        yield Finding("occupancy", result, f"{sensor['topic']}: {state}", room)


def _try_rooms(rooms: Sequence[Room], facts: Facts) -> Iterator[Finding]:
    trials = devices.try_sensors(rooms)
    for room in rooms:
        works = {}
        for modality, source in room.sources.items():
            trial = trials[room.name, modality]
            result, detail = devices.judge(trial, room.rotate)
            works[modality.sensor] = trial.works
            yield Finding(modality.sensor, result, f"{describe(source)}: {detail}", room.name)
        yield _can_learn(facts, room.name, works, trials[room.name, Modality.FACE].frames_per_s)


def _can_learn(
    facts: Facts, name: str, works: Mapping[str, bool], frames_per_s: float | None = None
) -> Finding:
    room: Facts = next((room for room in facts["rooms"] if room["room"] == name), {})
    return can_learn(
        RoomFacts(
            room=name,
            learning=facts["learning"],
            enrolled=facts["people"] > 0,
            camera=works.get("camera"),
            microphone=works.get("microphone"),
            satellite=room.get("satellite", False),
            clock_offset_s=room.get("clock_offset_s"),
            frames_per_s=frames_per_s,
        )
    )
