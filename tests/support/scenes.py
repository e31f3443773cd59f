"""Constructed scenes: clips read, degraded, cut together, and played or written as video."""

import heapq
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinfolk.files import MediaFile
from kinfolk.lab import degrade
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.detection import find_in
from kinfolk.sensing.vision.geometry import whole
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import open_media
from kinfolk.values import SAMPLE_RATE_HZ

FPS = 25
_SAMPLES_A_FRAME = SAMPLE_RATE_HZ // FPS

acoustics = cache(degrade.Acoustics.read)


@dataclass(frozen=True, eq=False)
class Scene:
    """BGR frames at 25 a second and 16 kHz sound, both from time 0. Either may be empty."""

    frames: list = field(default_factory=list)
    audio: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @property
    def duration_s(self):
        return max(len(self.frames) / FPS, len(self.audio) / SAMPLE_RATE_HZ)

    def lasting(self, seconds):
        """Cut, or go on with the last frame and silence."""
        count = round(seconds * FPS)
        frames = (self.frames + self.frames[-1:] * count)[:count]
        samples = count * _SAMPLES_A_FRAME
        return Scene(frames, np.pad(self.audio, (0, samples))[:samples])

    def after(self, seconds):
        count = round(seconds * FPS)
        return Scene(self.frames[count:], self.audio[count * _SAMPLES_A_FRAME :])

    def with_audio(self, other):
        """These pictures with another scene's sound, or with an array of it."""
        audio = other.audio if isinstance(other, Scene) else other
        return replace(self, audio=audio).lasting(len(self.frames) / FPS)

    def silent(self):
        return replace(self, audio=np.zeros_like(self.audio))

    def lagging(self, seconds):
        """The picture comes that much later than its sound; earlier if negative."""
        if seconds < 0:
            return replace(self, audio=np.pad(self.audio, (round(-seconds * SAMPLE_RATE_HZ), 0)))
        return replace(self, frames=self.frames[:1] * round(seconds * FPS) + self.frames)

    def map_frames(self, change):
        return replace(self, frames=[change(frame) for frame in self.frames])

    def sized(self, width, height):
        return self.map_frames(lambda frame: fit(frame, width, height))

    def far_field(self, data, seed=0):
        rng = np.random.default_rng(seed)
        return replace(self, audio=acoustics(data).far_field(self.audio, rng))

    def narrow_band(self):
        return replace(self, audio=degrade.narrow_band(self.audio))

    def dim(self, seed=0):
        rng = np.random.default_rng(seed)
        return self.map_frames(lambda frame: degrade.dim(frame, rng))

    def noisy(self, sigma=3, seed=0):
        rng = np.random.default_rng(seed)
        return self.map_frames(lambda frame: degrade.sensor_noise(frame, rng, sigma))

    def eyes_covered(self, networks):
        return self._painted(networks, degrade.cover_eyes)

    def events(self, start_s=0.0):
        """What a camera and a microphone would deliver, with no file in between."""
        frames = (Frame(start_s + i / FPS, ArrayPixels(f)) for i, f in enumerate(self.frames))
        sounds = (
            Sound(start_s + i / SAMPLE_RATE_HZ, self.audio[i : i + _SAMPLES_A_FRAME])
            for i in range(0, len(self.audio), _SAMPLES_A_FRAME)
        )
        return heapq.merge(frames, sounds, key=lambda event: event.at_s)

    def write(self, path, crf=20):
        """Write H.264 with AAC (.mp4) or PCM (.mkv, .mov), or sound alone (.wav)."""
        path = Path(path)
        with av.open(str(path), "w") as file:
            if self.frames:
                options = {"preset": "ultrafast", "crf": str(crf), "threads": "1"}
                video = file.add_stream("libx264", FPS, options)
                video.height, video.width = (n // 2 * 2 for n in self.frames[0].shape[:2])
            if len(self.audio):
                codec = "aac" if path.suffix == ".mp4" else "pcm_s16le"
                sound = file.add_stream(codec, SAMPLE_RATE_HZ, layout="mono")
            for event in self.events():
                if isinstance(event, Frame):
                    stream, rate = video, FPS
                    frame = av.VideoFrame.from_ndarray(event.pixels.bgr(), "bgr24")
                else:
                    stream, rate = sound, SAMPLE_RATE_HZ
                    samples = np.ascontiguousarray(event.audio[None], np.float32)
                    frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
                    frame.sample_rate = rate
                frame.pts, frame.time_base = round(event.at_s * rate), Fraction(1, rate)
                file.mux(stream.encode(frame))
            for stream in file.streams:
                file.mux(stream.encode())
        return path

    def _painted(self, networks, paint):
        found = {}
        for i in range(0, len(self.frames), 3):
            frame = self.frames[i]
            if faces := find_in(frame, networks.face_detector, whole(frame), 256 / frame.shape[1]):
                found[i] = faces[0].landmarks.ravel()
        every = range(len(self.frames))
        points = [np.interp(every, list(found), x) for x in np.transpose(list(found.values()))]
        landmarks = gaussian_filter1d(points, 2).T.reshape(-1, 5, 2)
        return replace(self, frames=list(map(paint, self.frames, landmarks)))


def read_scene(path):
    """Read a video or a recording. A video at another rate has frames repeated or left out."""
    with open_media(MediaFile(str(path), Path(path))) as recording:
        events = list(recording.events())
    frames = [event for event in events if isinstance(event, Frame)]
    sounds = [event for event in events if isinstance(event, Sound)]
    lead = np.zeros(round(sounds[0].at_s * SAMPLE_RATE_HZ) if sounds else 0, np.float32)
    pictures = [frame.pixels.bgr() for frame in frames]
    starts = [round(frame.at_s * FPS) for frame in frames]
    shown = np.searchsorted(starts[1:], range(starts[-1] + 1), "right") if frames else []
    return Scene([pictures[i] for i in shown], np.concatenate([lead, *(s.audio for s in sounds)]))


def real_talker(data):
    """A real person, who talks for most of a minute."""
    clips = sorted(data.glob("vidtimit/fadg0/*.mp4"))
    return joined(*(read_scene(clip).sized(320, 240) for clip in clips))


def still(picture, seconds):
    """A picture that never moves, in silence."""
    return Scene([picture]).lasting(seconds)


def empty_room(seconds, width=640, height=480):
    """A wall with some texture and nobody in front of it."""
    patches = np.random.default_rng(0).integers(70, 170, (6, 8, 3), np.uint8)
    return still(cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC), seconds)


def fit(picture, width, height):
    """Scale a picture to fit, and fill the rest with grey."""
    scale = min(width / picture.shape[1], height / picture.shape[0])
    if scale != 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    canvas = np.full((height, width, 3), 110, np.uint8)
    top, left = (height - picture.shape[0]) // 2, (width - picture.shape[1]) // 2
    canvas[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return canvas


def joined(*scenes):
    """One after another, with hard cuts, at the size of the first."""
    scenes = _alike([scene.lasting(scene.duration_s) for scene in scenes])
    frames = [frame for scene in scenes for frame in scene.frames]
    return Scene(frames, np.concatenate([scene.audio for scene in scenes]))


def side_by_side(*scenes):
    """A split screen as long as the first scene, with all the sound mixed."""
    scenes = _alike([scene.lasting(scenes[0].duration_s) for scene in scenes])
    frames = [np.hstack(row) for row in zip(*(scene.frames for scene in scenes), strict=True)]
    return Scene(frames, np.sum([scene.audio for scene in scenes], axis=0).clip(-1, 1))


def _alike(scenes):
    if not scenes[0].frames:
        return scenes
    height, width = scenes[0].frames[0].shape[:2]
    return [
        s if s.frames[0].shape[:2] == (height, width) else s.sized(width, height) for s in scenes
    ]
