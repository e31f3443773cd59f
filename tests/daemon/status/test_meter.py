"""The real pipeline's results, counted with no waiting for the clock."""

from itertools import count, islice

import cv2
import numpy as np
import pytest

from kinfolk.clock import now_s
from kinfolk.daemon.preview import preview
from kinfolk.daemon.runner import Runner
from kinfolk.daemon.status.meter import KEPT_S, MAX_VIEWS, RoomMeter
from kinfolk.files import MediaFile
from kinfolk.frontends.status import gather
from kinfolk.household.enrollments import enroll_files
from kinfolk.lab.degrade import sensor_noise
from kinfolk.pipeline.person_tracks import PersonTrack
from kinfolk.pipeline.pipeline import StepResult
from kinfolk.sensing.commands import CommandUnderWay
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import open_media
from kinfolk.sources.live.children.pace import Attention
from kinfolk.values import Box, Verdict
from kinfolk.words import Modality
from tests.support import samples
from tests.support.scenes import read_scene
from tests.support.whole_home import opened_home, room


def test_views_are_bounded_and_one_sleeper_does_not_outweigh_the_rest():
    meter, seconds = RoomMeter(), count()

    def watch(visit, for_s):
        people = (PersonTrack(visit, Box(0, 0, 60, 200), Verdict()),)
        for at_s in islice(seconds, for_s):
            meter.note(Tick(at_s), StepResult(at_s, faces=(), people=people), None, True)
        return at_s

    assert meter.figures(watch(0, 3600)).people.views < 100
    for visit in range(1, 40):
        at_s = watch(visit, 20)
    assert meter.figures(at_s).people.views == MAX_VIEWS
    assert meter.figures(at_s + KEPT_S).people.views == 0


@pytest.fixture
def hall(enrolled, networks):
    settings = room("hall", camera="rtsp://127.0.0.1:1/", microphone="rtsp://127.0.0.1:1/")
    with opened_home(enrolled.home.data_folder, settings, networks) as home:
        home.runner = Runner(home.household, home.control)
        yield home


def play(home, files, picture=lambda bgr: bgr, sound=lambda audio: audio):
    """Step the room as the runner does, a file after another, and give its status."""
    live, zero_s = home.runner.rooms["hall"], now_s()
    for modality in Modality:
        live.step(SensorChange(zero_s, modality, SensorState.WORKING))
    for file in files:
        with open_media(MediaFile("", file)) as media:
            for event in media.events():
                at_s = zero_s + event.at_s
                if isinstance(event, Sound):
                    live.step(Sound(at_s, sound(event.audio)))
                else:
                    live.step(Frame(at_s, ArrayPixels(picture(event.pixels.bgr()))))
        zero_s = at_s + 0.04
    return gather(home)


def shrunk(width_px):
    return lambda bgr: cv2.resize(
        bgr, (width_px, width_px * len(bgr) // bgr.shape[1]), interpolation=cv2.INTER_AREA
    )


def topics(status):
    return {each.topic for each in status.advice}


@pytest.mark.slow
def test_a_good_room_gets_figures_and_no_advice_and_an_enrollment_starts_them_afresh(hall):
    status = play(hall, [samples.video("Ada", seconds=8)] * 3)
    [figures] = status.rooms
    assert (topics(status), figures.health) == (set(), "working")
    assert figures.faces.width_px > 80
    assert min(figures.people.named, figures.speech.named) > 0.8
    assert "Ada" not in repr(status)
    enroll_files(hall.household, "Ada", [MediaFile("", samples.photo("Ada", 1))], False)
    assert gather(hall).rooms[0].speech.heard == 0


@pytest.mark.slow
def test_small_faces_and_a_muted_microphone_are_told(hall):
    def far(bgr):
        return cv2.copyMakeBorder(shrunk(80)(bgr), 90, 90, 120, 120, cv2.BORDER_CONSTANT, value=99)

    status = play(hall, [samples.video("Ada", seconds=8)] * 3, far, lambda audio: audio * 0)
    assert topics(status) == {"small_faces", "silent"}
    assert not status.failing


@pytest.mark.slow
def test_a_photograph_is_said_not_to_count(hall):
    still = samples.picture("Ada")
    [figures] = play(hall, [samples.video("Ada")], lambda _: still).rooms
    assert ["may be a picture" in face.reason for face in figures.uncounted] == [True]
    assert figures.faces.views == 0


@pytest.mark.slow
@pytest.mark.parametrize(("width_px", "topic"), [(256, "distant_people"), (768, "no_faces")])
def test_real_people_who_show_no_face_are_told_from_those_too_far(hall, data, width_px, topic):
    assert topics(play(hall, [data / "homes/one-by-one.mp4"], shrunk(width_px))) == {topic}


@pytest.mark.slow
def test_a_television_is_named_as_what_lowers_the_share(hall, data):
    def on_the_wall(bgr):
        return cv2.copyMakeBorder(cv2.resize(bgr, (320, 180)), 90, 90, 160, 160, 0, value=99)

    hall.runner.rooms["hall"].ignore([(0.25, 0.25, 0.5, 0.5)])
    programme = sorted(data.glob("sitcom/members/*/*.mp4"))[::5]
    assert topics(play(hall, programme, on_the_wall)) == {"television"}


def test_a_camera_dozes_only_while_nobody_is_seen_or_heard_or_watches_its_preview(hall):
    live, wall = hall.runner.rooms["hall"], ArrayPixels(np.full((120, 160, 3), 99, np.uint8))

    def attention_after(from_s, seconds):
        for index in range(4 * seconds):
            live.step(Frame(from_s + index / 4, wall))
        return live.attention

    assert attention_after(now_s() - 3, 3) is Attention.DOZE
    assert preview(live, {})
    zero_s = now_s()
    assert attention_after(zero_s, 3) is Attention.REST
    assert attention_after(zero_s + 3, 4) is Attention.DOZE
    live.step(CommandUnderWay(zero_s + 7, zero_s + 7))
    assert live.attention is Attention.REST
    assert attention_after(zero_s + 7, 7) is Attention.DOZE
    live.read(True, zero_s + 14)
    assert attention_after(zero_s + 14, 7) is Attention.REST


def test_a_photo_on_the_wall_lets_the_camera_doze_and_stays_nobody(hall):
    live, rng = hall.runner.rooms["hall"], np.random.default_rng(0)
    photo = cv2.resize(samples.picture("Ada"), (320, 240))
    pixels = [ArrayPixels(sensor_noise(photo, rng)) for _ in range(7)]
    zero_s, attentions = now_s(), []
    for index, at_s in enumerate([*np.arange(0, 33, 0.2), *range(33, 120)]):
        result = live.step(Frame(zero_s + at_s, pixels[index % len(pixels)]))
        assert result.faces is None or len(result.faces) == 1
        assert not live.occupancy.held_by
        attentions.append(live.attention)
    assert attentions[100] is Attention.FOLLOW
    assert set(attentions[165:]) == {Attention.DOZE}


@pytest.fixture
def before_a_photo(hall):
    """A room whose camera dozes, the photo, and the time of the last frame."""
    live, zero_s = hall.runner.rooms["hall"], now_s()
    photo = cv2.resize(samples.picture("Ada"), (320, 240))
    for at_s in zero_s + np.arange(0, 34, 0.5):
        live.step(Frame(at_s, ArrayPixels(photo)))
    assert live.attention is Attention.DOZE
    return live, photo, at_s


@pytest.mark.parametrize("is_roused", [False, True])
def test_a_lagging_camera_that_dozes_keeps_its_faces_until_it_is_lost(before_a_photo, is_roused):
    live, photo, at_s = before_a_photo
    (face,) = live.pipeline.perception.sight.tracks()
    if is_roused:
        live.rouse(at_s + 3)
    live.step(Tick(at_s + 3.2))
    assert [f.face.id for f in live.step(Frame(at_s + 2, ArrayPixels(photo))).faces] == [face.id]
    assert live.attention is (Attention.REST if is_roused else Attention.DOZE)
    assert live.step(Tick(at_s + 8)).faces == ()


def test_a_still_face_that_stirs_gets_every_frame_for_a_while(before_a_photo):
    live, photo, at_s = before_a_photo
    nudged = ArrayPixels(np.roll(photo, 2, axis=1))
    live.step(Frame(at_s + 2, nudged))
    assert live.attention is Attention.FOLLOW
    for later_s in np.arange(2.5, 35, 0.5):
        live.step(Frame(at_s + later_s, nudged))
        assert live.attention is Attention.FOLLOW or later_s > 22
    assert live.attention is Attention.DOZE


def test_a_calm_face_is_skimmed_until_its_lips_may_be_needed(hall):
    live, zero_s = hall.runner.rooms["hall"], now_s()
    scene = read_scene(samples.video("Ada"))
    for event in scene.events(zero_s):
        if isinstance(event, Frame):
            live.step(event)
    assert live.attention is Attention.SKIM
    live.step(CommandUnderWay(zero_s + scene.duration_s, zero_s + scene.duration_s))
    assert live.attention is Attention.FOLLOW


@pytest.mark.parametrize(
    ("hears", "attention"), [(True, Attention.SKIM), (False, Attention.FOLLOW)]
)
def test_a_face_beside_a_satellite_is_skimmed_only_if_the_wake_word_would_be_heard(
    hall, hears, attention
):
    live = hall.runner.rooms["hall"]
    live.follow(live.room.model_copy(update={"wyoming_port": 10301}))
    live.pipeline.presence.working[Modality.VOICE] = hears
    for event in read_scene(samples.video("Ada")).events(now_s()):
        if isinstance(event, Frame):
            live.step(event)
    assert live.attention is attention
