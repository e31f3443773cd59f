"""Gathers the status that the command, the page and Home Assistant all show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from kinfolk.clock import now_s
from kinfolk.daemon.health import Component, Fault
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.status.advice import advise_home, advise_room
from kinfolk.daemon.status.report import (
    Advice,
    CameraFigures,
    Condition,
    PeerStatus,
    RoomStatus,
    Sensor,
    Status,
)
from kinfolk.daemon.status.troubles import troubles
from kinfolk.errors import NOT_RUNNING
from kinfolk.sensing.events import SensorState
from kinfolk.settings import Room, Settings
from kinfolk.words import Modality

if TYPE_CHECKING:
    from kinfolk.daemon.room import LiveRoom
    from kinfolk.daemon.runner import Runner


def gather(home: OpenHome) -> Status:
    """It reads only what is published, so it never waits."""
    runner, settings, people = home.runner, home.household.settings, home.household.people
    if runner is None:
        faults: list[Fault] = []
        advice = [Advice("not_running", None, *NOT_RUNNING, failing=True)]
        rooms = [(room, _stopped(room)) for room in settings.rooms]
    else:
        faults, sensors = runner.health.faults(), runner.sensors()
        advice = troubles([s for s in sensors if s.state is not SensorState.STARTING], faults)
        rooms = [
            (live.room, _running(live, runner, [s for s in sensors if s.room == name], advice))
            for name, live in runner.rooms.items()
        ]
    advice += advise_home(settings.rooms, people)
    for room, status in rooms:
        advice += advise_room(status, room, people)
    states = {c: _peer(c, works, runner, faults) for c, works in peers(settings, True).items()}
    return Status(
        runner is not None,
        home.control.paused,
        any(each.failing for each in advice),
        tuple(status for _, status in rooms),
        states.get(Component.BROKER),
        states.get(Component.RECOGNISER),
        tuple(sorted(advice, key=lambda each: not each.failing)),
    )


def peers(settings: Settings, running: bool) -> dict[Component, str]:
    """Return those that are set up, each with what to say of it if it works."""
    found = {}
    if settings.mqtt.host:
        done = "is connected to" if running else "can log in to"
        found[Component.BROKER] = f"Kinfolk {done} {settings.mqtt.where}."
    if settings.wyoming.recogniser:
        address = settings.wyoming.recogniser_address
        found[Component.RECOGNISER] = "{}, port {}, offers speech-to-text.".format(*address)
    return found


def _stopped(room: Room) -> RoomStatus:
    return RoomStatus(room=room.name, health=Condition.STOPPED, satellite=bool(room.wyoming_port))


def _running(
    live: "LiveRoom", runner: "Runner", sensors: Sequence[Sensor], trouble: Sequence[Advice]
) -> RoomStatus:
    room, figures = live.room, live.meter.figures(now_s())
    if any(s.sensor == Modality.FACE.sensor and s.state.delivers for s in sensors):
        camera = replace(figures.camera, resting=live.attention.thins)
        figures = replace(figures, camera=camera)
    else:
        figures = replace(figures, camera=CameraFigures(), uncounted=())
    states = {sensor.state for sensor in sensors}
    shared = {Component.PIPELINE, *[Component.RECOGNISER] * bool(room.wyoming_port)}
    if room.occupancy_topic:
        shared.add(Component.BROKER)
    if any(t.failing and (t.room == room.name or t.topic in shared) for t in trouble):
        health = Condition.FAILING
    elif runner.control.paused:
        health = Condition.PAUSED
    elif SensorState.STARTING in states:
        health = Condition.STARTING
    elif (
        SensorState.WORKING in states or room.wyoming_port or runner.reading(room.name) is not None
    ):
        health = Condition.WORKING
    else:
        health = Condition.IDLE
    satellite = room.wyoming_port is not None
    return RoomStatus(
        **vars(figures), room=room.name, health=health, sensors=tuple(sensors), satellite=satellite
    )


def _peer(
    component: Component, works: str, runner: "Runner | None", faults: Sequence[Fault]
) -> PeerStatus:
    if runner is None:
        return PeerStatus(Condition.STOPPED, NOT_RUNNING[0])
    if fault := next((fault for fault in faults if fault.component is component), None):
        return PeerStatus(Condition.FAILING, fault.text)
    if runner.health.was_tried(component):
        return PeerStatus(Condition.WORKING, works)
    return PeerStatus(Condition.STARTING, "It has not answered yet.")
