"""Sittings played at full speed: a scene stands in for the sensors."""

from collections import Counter
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.enrollment.guided.session import Sitting
from kinfolk.enrollment.poses import Pose
from kinfolk.enrollment.progress import Stage
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Tick
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sources.files.media import read_sound
from kinfolk.values import Capture, Clip
from kinfolk.words import Modality
from tests.support import samples
from tests.support.rosters import references, roster
from tests.support.scenes import FPS, Scene, empty_room, fit, joined, read_scene

FACE, VOICE = Modality


class Guided:
    def __init__(self, networks, sensors, own=(), **members):
        def rehearse(captures):
            galleries = Galleries.fit(references("kim", captures), [], networks.calibrations)
            return lambda capture: galleries.judge(capture).person_id == "kim"

        known = roster(networks.calibrations, own, **members)
        perception = Perception(networks, "home", AvOffset())
        self.sitting = Sitting(
            networks, perception, known, {m: m.sensor for m in sensors}, rehearse
        )
        self.now_s, self.shown = 0.0, []

    def report(self, modality, state, detail=""):
        self.sitting.take(SensorChange(self.now_s, modality, state, detail))
        return self

    def play(self, scene, every=5, until=Stage.DONE):
        """Only one frame in `every` is sent, which is as many as are searched for faces."""
        for modality, given in (FACE, scene.frames), (VOICE, scene.audio):
            if len(given):
                self.report(modality, SensorState.WORKING)
        for event in scene.events(self.now_s):
            due = round((event.at_s - self.now_s) * FPS) % every == 0
            if self.sitting.step is not until and (due or not isinstance(event, Frame)):
                self.sitting.take(event)
                self.shown += [self.sitting.progress()] * due
        self.now_s += scene.duration_s
        return self

    def wait(self, seconds):
        for _ in range(seconds):
            self.now_s += 1
            if self.sitting.step is not Stage.DONE:
                self.sitting.take(Tick(self.now_s))
        return self

    def stop(self):
        self.sitting.stop()
        return self.sitting.kept

    def said(self, field):
        values = (getattr(progress, field) for progress in self.shown)
        return " ".join(dict.fromkeys(" ".join(v) if isinstance(v, tuple) else v for v in values))


@cache
def talk(name):
    return Scene(audio=read_sound(samples.enrollment(name) / "voice.wav"))


def remark(name, take=0, seconds=4):
    return Scene(audio=samples.speech(name, take, seconds))


def pictures(scene, seconds):
    """The scene's frames, forwards and backwards for that long, with no sound."""
    return Scene(((scene.frames + scene.frames[::-1]) * seconds)[: seconds * FPS])


def sits(name, seconds):
    return pictures(read_scene(samples.video(name)), seconds)


def face_of(name, networks):
    (look,) = look_at(samples.picture(name), networks)
    return Capture(look.crop, look.embedding, name)


def voice_of(name, networks):
    clips = (Clip(samples.speech(name, take)) for take in (2, 3))
    return [Capture(clip, networks.voice_embedder.embed(clip), name) for clip in clips]


def test_a_microphone_alone_takes_25_seconds_and_then_recognises_the_voice(networks):
    guided = Guided(networks, [VOICE]).play(
        joined(talk("Ada"), remark("Ada", 0, 12), remark("Ada", 1))
    )
    assert guided.sitting.step is Stage.DONE
    assert 25 <= speech_in(guided.sitting.kept) < 32
    assert guided.sitting.check.results == {VOICE: True}
    assert len({progress.sentence for progress in guided.shown}) > 1
    assert max(progress.level for progress in guided.shown) > 0.4


def test_the_closing_check_fails_for_somebody_else(networks):
    guided = Guided(networks, [VOICE], own=voice_of("Ada", networks) * 2)
    guided.play(talk("Ada"), until=Stage.CHECK).wait(2)
    assert guided.sitting.step is Stage.CHECK
    guided.play(remark("Ben")).wait(20)
    assert (guided.sitting.step, guided.sitting.check.results) == (Stage.DONE, {VOICE: False})


def test_poses_that_are_never_made_are_passed_over(networks):
    guided = Guided(networks, [FACE]).play(Scene([samples.picture("Ada")] * 40 * FPS))
    assert guided.sitting.step is Stage.DONE
    assert all(word in guided.said("instruction") for word in ("left", "right", "Lift", "Lower"))
    assert guided.sitting.check.results == {FACE: True}
    assert guided.sitting.notes() == ["Poses left for a later sitting: left, right, up, down."]


def test_a_real_turn_of_the_head_is_taken_for_its_side(networks, data):
    """Mirroring a face that is turned to one side turns it to the other."""
    photos = (cv2.imread(str(path)) for path in sorted(data.glob("lfw/strangers/*.jpg")))

    def nose_to_the_right(photo):
        left, right, nose, *_ = look_at(photo, networks)[0].crop.landmarks[:, 0]
        return 0.65 < (nose - left) / (right - left) < 0.75

    photo = next(filter(nose_to_the_right, photos))
    for first, then, pose in (
        (photo, photo[:, ::-1], Pose.RIGHT),
        (photo[:, ::-1], photo, Pose.LEFT),
    ):
        frames = [
            np.ascontiguousarray(picture) for picture in (first, then) for _ in range(4 * FPS)
        ]
        made = Guided(networks, [FACE]).play(Scene(frames)).shown[-1].poses
        assert [p for p in Pose if made[p]] == [Pose.STRAIGHT, pose]


@pytest.mark.parametrize("is_member", [True, False])
def test_a_coaching_parent_is_left_out(networks, is_member):
    members = {"Ben": voice_of("Ben", networks)} if is_member else {}
    guided = Guided(networks, [VOICE], **members)
    guided.play(joined(remark("Ben"), remark("Ada", 0, 12), remark("Ben", 1)))
    ben = members.get("Ben", voice_of("Ben", networks))[0].embedding
    assert max(clip.embedding @ ben for clip in guided.stop()) < 0.45
    assert f"sounded like {'Ben' if is_member else 'somebody else'}" in guided.said("advice")
    assert "left out" in guided.sitting.notes()[0]


def test_a_television_is_not_taken_for_a_face_that_talks_under_it(networks):
    guided = Guided(networks, Modality).play(
        read_scene(samples.video("Ada", 0, 8)).with_audio(talk("Ben")), every=1
    )
    assert {capture.modality for capture in guided.stop()} == {FACE}
    assert "your lips" in guided.said("advice")
    assert "No voice was stored" in guided.sitting.notes()[0]


def with_television(scene, television, louder_db):
    """It talks over the person or, with no level, first and for longer while they sit still."""
    sound = television * scene.audio.std() / television.std()
    if louder_db is None:
        waiting = pictures(Scene(scene.frames[:8]), 24).with_audio(sound)
        return joined(waiting, scene.lasting(16))
    mixed = scene.audio + sound[: len(scene.audio)] * 10 ** (louder_db / 20)
    return scene.with_audio(mixed * 0.5 / np.abs(mixed).max())


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("label", "louder_db", "least_with_voice"),
    [
        ("Off", -np.inf, 6),
        ("Talks first, and more", None, 5),
        ("12 dB below the reader", -12, 4),
        ("As loud as the reader", 0, 0),
        ("6 dB above the reader", 6, 0),
    ],
)
def test_a_sitting_never_takes_the_television_s_voice(
    networks, data, report, label, louder_db, least_with_voice
):
    """The thresholds were set on other people. A programme has one voice, or a sitcom's many."""
    people = sorted(data.glob("deepfaketimit/*"))[1::3][1:7]
    programmes = (
        sorted(data.glob("librispeech/members/*"))[-3:] + sorted(data.glob("sitcom/members/*"))[-3:]
    )
    counts = Counter(Sittings=len(people))
    for person, programme in zip(people, programmes, strict=True):
        scene = joined(*(read_scene(c).sized(320, 240) for c in sorted(person.iterdir())[:7]))
        television = np.concatenate([read_sound(file) for file in sorted(programme.iterdir())])
        guided = Guided(networks, Modality)
        guided.play(with_television(scene, np.resize(television, 40 * 16_000), louder_db), every=1)
        clips = [capture for capture in guided.stop() if capture.modality is VOICE]
        own, other = (
            networks.voice_embedder.embed(Clip(a[: 20 * 16_000])) for a in (scene.audio, television)
        )
        counts["Got a voice"] += bool(clips)
        counts["Clips stored"] += len(clips)
        counts["Of them the television's"] += sum(
            int(c.embedding @ (other - own) > 0) for c in clips
        )
    report("sitting-television", {"Television": label, **counts})
    assert counts["Of them the television's"] == 0
    assert counts["Got a voice"] >= least_with_voice


def test_a_parent_who_starts_the_command_and_makes_way_is_not_enrolled(networks):
    kept = Guided(networks, [FACE]).play(sits("Ben", 3)).play(sits("Ada", 7)).stop()
    assert min(face.embedding @ face_of("Ada", networks).embedding for face in kept) > 0.5


def test_a_members_face_is_refused_a_second_name(networks):
    guided = Guided(networks, [FACE], Ada=[face_of("Ada", networks)])
    with pytest.raises(RefusedError, match="enrolled already, as Ada"):
        guided.play(sits("Ada", 20))
    assert "That is Ada" in guided.said("advice")


def test_a_members_voice_is_refused_a_second_name(networks):
    guided = Guided(networks, [VOICE], Ada=voice_of("Ada", networks))
    with pytest.raises(RefusedError, match="enrolled already, as Ada"):
        guided.play(remark("Ada", 0, 8)).wait(40)


def test_another_face_is_refused_for_an_existing_name(networks):
    guided = Guided(networks, [FACE], own=[face_of("Ada", networks)]).play(sits("Ben", 3))
    with pytest.raises(RefusedError, match="not the one enrolled as Kim"):
        guided.stop()


def _changed(change):
    return lambda: Scene([change(samples.picture("Ada"))] * 3 * FPS)


@pytest.mark.parametrize(
    ("scene", "advice"),
    [
        (_changed(lambda picture: picture // 12), "Too dark"),
        (_changed(np.zeros_like), "Too dark"),
        (_changed(lambda picture: np.full_like(picture, 128)), "blank grey"),
        (_changed(lambda p: np.hstack([p, samples.picture("Ben")])), "Two faces"),
        (
            _changed(lambda p: np.pad(fit(p, 92, 69), ((85, 86), (114, 114), (0, 0)), "edge")),
            "Too far",
        ),
        (lambda: Scene([empty_room(1).frames[0][..., [0] * 3].copy()] * 3 * FPS), "infrared"),
        (lambda: Scene([empty_room(1).frames[0] * (i % 2) for i in range(3 * FPS)]), "flashing"),
        (lambda: replace(empty_room(3), audio=Scene().audio), "No face in view"),
    ],
    ids=["dark", "black", "grey", "two faces", "far", "infrared", "flashing", "empty"],
)
def test_a_sitting_says_why_it_waits_and_keeps_nothing_of_it(networks, scene, advice):
    guided = Guided(networks, [FACE]).play(scene())
    assert advice in " ".join(guided.shown[-1].advice)
    with pytest.raises(RefusedError, match=f"{advice}.*Nothing was added"):
        guided.wait(40)


def test_black_frames_between_lit_ones_are_never_kept(networks):
    frames = [frame * (i % 40 < 25) for i, frame in enumerate(sits("Ada", 8).frames)]
    guided = Guided(networks, [FACE]).play(Scene(frames))
    assert min(face.media.pixels.mean() for face in guided.stop()) > 40


@pytest.mark.parametrize(("level", "advice"), [(0, "muted"), (0.001, "Too quiet. Speak up")])
def test_a_faint_microphone_is_pointed_out(networks, level, advice):
    noise = np.random.default_rng(0).normal(0, level, 5 * 16_000).astype(np.float32)
    assert advice in Guided(networks, [VOICE]).play(Scene(audio=noise)).said("advice")


def test_the_preview_is_small_mirrored_and_in_true_colours(networks):
    picture = np.zeros((480, 640, 3), np.uint8)
    picture[:, :320, 2] = 255
    rows = Guided(networks, [FACE]).play(Scene([picture])).shown[-1].preview
    assert rows == ["000000" * 16 + "ff0000" * 16] * 24


def test_a_missing_camera_is_named_and_the_voice_goes_on(networks):
    guided = Guided(networks, Modality).report(FACE, SensorState.UNAVAILABLE, "It is unplugged.")
    guided.play(remark("Ada", 0, 8))
    assert guided.shown[-1].missing == ("The camera is not available. It is unplugged.",)
    assert {capture.modality for capture in guided.stop()} == {VOICE}


def test_a_microphone_that_drops_out_for_a_moment_does_not_end_the_sitting(networks):
    guided = Guided(networks, [VOICE]).play(remark("Ada"))
    guided.report(VOICE, SensorState.UNAVAILABLE).wait(5).play(remark("Ada", 1))
    assert guided.sitting.step is Stage.SPEECH


def test_with_no_sensor_it_points_to_files_and_the_demo(networks):
    guided = Guided(networks, Modality).report(FACE, SensorState.UNAVAILABLE)
    with pytest.raises(UnavailableError, match=r"(?s)enroll NAME PATH.*scripts/test demo"):
        guided.wait(25)
