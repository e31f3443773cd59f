"""A live household in the test's own process, which plays scenes at full speed."""

from contextlib import closing, contextmanager
from functools import cache

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.review.group import Group, GroupKind
from kinfolk.daemon.runner import Runner
from kinfolk.frontends.api import Api
from kinfolk.frontends.control import serve_control
from kinfolk.frontends.operation import Right, find_operation
from kinfolk.household.household import Household
from kinfolk.sensing.events import SensorState
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.settings import Room, Settings
from kinfolk.store.kept import Snippet
from kinfolk.store.store import Store
from kinfolk.values import Capture, Clip
from tests.support import samples
from tests.support.page import entered
from tests.support.servers import wait_for


@contextmanager
def running(networks, store_file, camera="no-such-camera.mkv"):
    room = Room(name="Kitchen", camera=str(camera), microphone="no-such-microphone.wav")
    store = Store(store_file)
    with closing(store.database):
        opened = OpenHome.of(Household(store, Settings(rooms=(room,)), lambda: networks))
        live = opened.runner = Runner(opened.household, opened.control)
        live.start()
        try:
            wait_for(lambda: all(s.state is not SensorState.STARTING for s in live.sensors()))
            yield Running(opened)
        finally:
            live.stop()


@contextmanager
def answering(home, kinfolk):
    """Put a running household behind a home's control socket, so that commands reach it."""
    with entered(serve_control(Api(home.opened), kinfolk.home.socket, shared=False)):
        yield


class Running:
    def __init__(self, opened):
        self.opened, self.household, self.runner = opened, opened.household, opened.runner
        self.groups = self.runner.state.groups

    def call(self, name, arguments=None, files=None):
        return find_operation(name).call(self.opened, Right.OWN, arguments or {}, files or ())

    def play(self, scene, ago_s=0, start_s=None):
        """As if the kitchen's sensors gave it, until so long ago or from a fixed time."""
        start_s = now_s() - ago_s - scene.duration_s if start_s is None else start_s
        room = self.runner.rooms["Kitchen"]

        def play():
            room.restart()
            for event in scene.events(start_s):
                room.step(event)

        self.runner.thread.submit(play).result()

    def visitor(self, face, voice=None, visits=2, seen_s=0):
        """Make a group of three faces, and return its id."""
        group = Group(
            GroupKind.VISITOR, now_s(), now_s(), rooms=["Kitchen"], visits=visits, seen_s=seen_s
        )
        for take in range(3):
            group.take(face_of(face, take, self.household.networks))
        if voice:
            group.snippets.append(Snippet.of(voice_of(voice, 0, self.household.networks)))
        self.runner.thread.call(lambda: self.groups.add(group))
        return group.id


@cache
def face_of(name, take, networks):
    look = look_at(samples.picture(name, take), networks)[0]
    return Capture(look.crop, look.embedding, "camera")


@cache
def voice_of(name, take, networks):
    clip = Clip(samples.speech(name, take, 3))
    return Capture(clip, networks.embed(clip), "microphone")
