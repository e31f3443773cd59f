"""Constructed scenes of people and of pictures of them, as a cheap camera would deliver them."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.geometry import centre, side
from kinfolk.sensing.vision.pixels import Grey, VideoPixels
from kinfolk.values import Box

FRAMES_PER_S = 25
_WIDTH, _HEIGHT = 384, 288
_FOCAL_PX = 550
"""That of a webcam at 640×480, of whose picture this is the middle."""

Levels = NDArray[np.float32]
Plane = NDArray[np.float64]


class Setting(StrEnum):
    HAND = "in a hand"
    PHONE = "on a phone"
    CARRIED = "carried across the view"
    SHAKEN = "before a shaking camera"
    FIXED = "before a fixed camera"


@dataclass(frozen=True, eq=False)
class Subject:
    """One picture, or the frames of a video, which are played to and fro."""

    pictures: Sequence[Grey]
    face: Box


def film(subject: Subject, setting: Setting, seconds: float, seed: int) -> Iterator[Frame]:
    """Size, steadiness, light, blur, noise and compression are all drawn from the seed."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((2 * _HEIGHT, 2 * _WIDTH), np.float32) * rng.uniform(1, 5)
    quality = int(rng.integers(20, 31)) if rng.random() < 0.5 else None
    pictures = (
        np.asarray(cv2.add(view, noise[y:, x:][:_HEIGHT, :_WIDTH], dtype=cv2.CV_8U), np.uint8)
        for view in _views(subject, setting, round(seconds * FRAMES_PER_S), rng)
        for y, x in [rng.integers((_HEIGHT, _WIDTH))]
    )
    for index, frame in enumerate(_compressed(pictures, quality)):
        yield Frame(index / FRAMES_PER_S, VideoPixels(frame))


def _views(
    subject: Subject, setting: Setting, count: int, rng: np.random.Generator
) -> Iterator[Levels]:
    face_px, held = 50 * 3 ** rng.random(), setting not in (Setting.SHAKEN, Setting.FIXED)
    poses = _poses(count + 1, rng) * (setting is not Setting.FIXED)
    if not held:
        poses[:, 3:5] = poses[:, :2] / _FOCAL_PX
    else:
        poses[:, 2:5] += rng.normal(0, (0.08, 0.2, 0.2))
        if setting is Setting.CARRIED:
            turns = rng.uniform(0.02, 0.08) * np.arange(count + 1)
            poses[:, [0, 5]] += np.outer(np.sin(turns), (100, 0.15))
        elif rng.random() < 0.3:  # It is raised into view.
            poses[:, 1] += 200 * np.exp(-np.arange(count + 1) / rng.uniform(2, 6))
    wall = cv2.resize(rng.uniform(50, 200, (18, 24)).astype(np.float32), (_WIDTH, _HEIGHT))
    reach = rng.uniform(0.8, 1.5) * face_px if held else _WIDTH / 2 + 20
    light = rng.uniform(0.6, 1.1)
    exposure = light * (1 + 0.04 * _wander(count, 12, rng))
    steady_light = itertools.repeat(np.ones(1, np.float32))
    shadows = _shadows(face_px, rng) if rng.random() < 0.2 else steady_light
    glare = rng.uniform(0, 50) * (setting is Setting.PHONE)
    shutter, softness_px = rng.uniform(0.1, 0.8), rng.uniform(0.4, 1.1)
    sheets = [_sheet(p, subject.face, face_px, round(reach), setting) for p in subject.pictures]
    sheets += sheets[-2:0:-1]
    middle = np.array([_WIDTH, _HEIGHT]) / 2 + rng.uniform(-15, 15, 2)
    for index, shadow in zip(range(count), shadows, strict=False):
        sheet, pose = sheets[index % len(sheets)], poses[index]
        view = np.zeros(wall.shape, np.float32)
        step = shutter * (poses[index + 1] - pose)
        moments = min(int(np.abs(step[:2]).max()) + 1, 4)
        for moment in np.arange(moments) / moments:
            plane = _plane(pose + moment * step, len(sheet) / 2, middle)
            shown = sheet + glare * _reflection(len(sheet), pose) if glare else sheet
            view += cv2.warpPerspective(
                shown,
                plane,
                (_WIDTH, _HEIGHT),
                wall.copy(),
                cv2.INTER_LINEAR,
                cv2.BORDER_TRANSPARENT,
            )
        view *= shadow * np.float32(exposure[index] / moments)
        yield np.asarray(cv2.GaussianBlur(view, (0, 0), softness_px), np.float32)


def _sheet(picture: Grey, face: Box, face_px: float, reach_px: int, setting: Setting) -> Levels:
    """A square round the face: a print with a white margin, a phone with a black one, or all."""
    scale = face_px / side(face)
    scaled = cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA)
    x, y = centre(face)
    sheet = cv2.getRectSubPix(scaled, (2 * reach_px,) * 2, (x * scale, y * scale))
    if margin := {Setting.HAND: 235, Setting.PHONE: 15}.get(setting):
        sheet = np.pad(sheet, round(0.1 * face_px), constant_values=margin)
    return sheet.astype(np.float32)


def _poses(count: int, rng: np.random.Generator) -> Plane:
    """Across and down in pixels; roll, two tilts and nearness. From a propped elbow to a wave."""
    sway_px = 0.7 * 15 ** rng.random()
    slow, tremor = rng.uniform(4, 15), rng.uniform(0.02, 0.12)
    paths = [_wander(count, slow, rng) + tremor * _wander(count, 0.8, rng) for _ in range(6)]
    return np.transpose(paths) * sway_px * (1, 1, 0.004, 0.012, 0.012, 0.003)


def _wander(count: int, frames: float, rng: np.random.Generator) -> Plane:
    path = gaussian_filter1d(rng.standard_normal(count + 500), frames, mode="wrap")
    return np.asarray(path[:count] / path.std())


def _plane(pose: Plane, half_px: float, middle: Plane) -> Plane:
    across, down, roll, pitch, yaw, nearness = pose
    turn = cv2.Rodrigues(np.array([pitch, yaw, roll]))[0]
    placed = np.column_stack([turn[:, :2], (across, down, _FOCAL_PX * (1 - nearness))])
    lens = np.array([[_FOCAL_PX, 0, middle[0]], [0, _FOCAL_PX, middle[1]], [0, 0, 1]])
    return np.asarray(lens @ placed @ np.array([[1, 0, -half_px], [0, 1, -half_px], [0, 0, 1]]))


def _shadows(face_px: float, rng: np.random.Generator) -> Iterator[Levels]:
    """The soft edge of a shadow, swinging across the face."""
    angle, phase, softness, depth, speed = rng.uniform(
        (0, 0, 0.07, 0.1, 0.02), (6.3, 6.3, 0.25, 0.4, 0.15)
    ).tolist()
    y, x = np.indices((_HEIGHT, _WIDTH), np.float32)
    along = ((x - _WIDTH / 2) * math.cos(angle) + (y - _HEIGHT / 2) * math.sin(angle)) / face_px
    for index in itertools.count():
        yield 1 - depth / 2 * (1 + np.tanh((along - math.sin(phase + speed * index)) / softness))


def _reflection(size: int, pose: Plane) -> Levels:
    """A lamp in the glass, which slides as the phone tilts."""
    rows, columns = np.exp(-((np.linspace(-4, 4, size) - 20 * pose[3:5, None] - 0.7) ** 2))
    return np.outer(rows, columns).astype(np.float32)


def _compressed(pictures: Iterable[Grey], crf: int | None) -> Iterator[av.VideoFrame]:
    """H.264 as from a network camera, or with no rate factor MJPEG as from a webcam."""
    encoder = av.CodecContext.create("libx264" if crf else "mjpeg", "w")
    encoder.width, encoder.height, encoder.thread_count = _WIDTH, _HEIGHT, 1
    encoder.pix_fmt, encoder.time_base = "yuvj420p", Fraction(1, FRAMES_PER_S)
    encoder.options = (
        {"preset": "superfast", "tune": "zerolatency", "crf": str(crf), "g": "50"}
        if crf
        else {"qmin": "5", "qmax": "5"}
    )
    decoder = av.CodecContext.create("h264" if crf else "mjpeg", "r")
    decoder.thread_count = 1
    for index, picture in enumerate(pictures):
        planes = np.pad(picture, ((0, _HEIGHT // 2), (0, 0)), constant_values=128)
        frame = av.VideoFrame.from_ndarray(planes, "yuvj420p")
        frame.pts = index
        for packet in encoder.encode(frame):
            yield from decoder.decode(packet)
