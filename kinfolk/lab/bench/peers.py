"""What people would write instead of Kinfolk, given the same frames and sound in real time.

Each runs in the peers' environment: python -m kinfolk.lab.bench.peers NAME SCENE MODELS CACHE
"""

import importlib
import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from kinfolk.embeddings.downloads import SFACE, YUNET
from kinfolk.embeddings.registry import load_networks
from kinfolk.lab.bench.builds import Build, wait_until
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment
from kinfolk.lab.media import segments_in
from kinfolk.sensing.events import Sound
from kinfolk.settings import Models
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Clip, Picture

NAMES = "an OpenCV loop", "dlib with Resemblyzer"
LOOKS_PER_S = 5
_BLOCK_S = 4

Peer = tuple[Callable[[Picture], int], Callable[[Audio], int]]
"""Embeds a frame's faces, and a recording's speech. Each says how many it found."""


@contextmanager
def running(python: Path, moments: Sequence[Moment], build: Build) -> Iterator[dict[str, int]]:
    """Give each peer's process id, once they have warmed up."""
    with ExitStack() as stack:
        install = stack.enter_context(build.install(enrolled=False))
        folder, pids = install.home.data_folder, {}
        for index, moment in enumerate(moments[:: FRAMES_PER_S // LOOKS_PER_S]):
            (folder / f"{index:05}.jpg").write_bytes(moment.packet)
        np.save(folder / "sound.npy", np.concatenate([moment.audio for moment in moments]))
        for name in NAMES:
            words = python, "-Pm", __name__, name, folder, build.models, install.home.cache_folder
            process = subprocess.Popen(
                list(map(str, words)), env=install.environment, stderr=subprocess.PIPE, text=True
            )
            stack.callback(stack.enter_context(process).terminate)
            wait_until((folder / name).exists, process)
            pids[name] = process.pid
        yield pids


def _dlib() -> Peer:
    dlib, files, resemblyzer, torch = map(
        importlib.import_module, ("dlib", "face_recognition_models", "resemblyzer", "torch")
    )
    torch.set_num_threads(1)
    detect = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(files.pose_predictor_five_point_model_location())
    faces = dlib.face_recognition_model_v1(files.face_recognition_model_location())
    voices = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def see(picture: Picture) -> int:
        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        return len([faces.compute_face_descriptor(rgb, landmarks(rgb, b)) for b in detect(rgb, 0)])

    def hear(audio: Audio) -> int:
        speech = resemblyzer.preprocess_wav(audio)
        return len([voices.embed_utterance(speech)]) if len(speech) else 0

    return see, hear


def _opencv(models: Path, cache: Path) -> Peer:
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(models / YUNET.name), "", (640, 480), 0.6)
    faces = cv2.dnn.readNetFromONNX(str(models / SFACE.name))
    networks = load_networks(Models(folder=models), cache)

    def see(picture: Picture) -> int:
        detector.setInputSize(picture.shape[1::-1])
        found = detector.detect(picture)[1]
        for row in () if found is None else found:
            x, y, width, height = np.maximum(row[:4], 0).astype(int)
            face = picture[y : y + height, x : x + width]
            faces.setInput(cv2.dnn.blobFromImage(face, size=(112, 112), swapRB=True), "data")
            faces.forward()
        return 0 if found is None else len(found)

    def hear(audio: Audio) -> int:
        segments = segments_in(Sound(0.0, audio), networks.vad)
        return len(
            [networks.voice_embedder.embed(Clip(s.windows[s.spoken].ravel())) for s in segments]
        )

    return see, hear


def _main(name: str, scene: Path, models: Path, cache: Path) -> None:
    pictures = [np.asarray(cv2.imread(str(path)), np.uint8) for path in sorted(scene.glob("*.jpg"))]
    audio, block = np.load(scene / "sound.npy"), _BLOCK_S * SAMPLE_RATE_HZ
    see, hear = _opencv(models, cache) if name == NAMES[0] else _dlib()
    if not (any(map(see, pictures)) and hear(audio[:block])):
        sys.exit(f"{name} found no face or no speech, so its time means nothing.")
    (scene / name).touch()
    began_s = time.monotonic()
    for looks, picture in enumerate(itertools.cycle(pictures), 1):
        see(picture)
        if looks % (_BLOCK_S * LOOKS_PER_S) == 0:
            hear(audio[:block])
            audio = np.roll(audio, -block)
        time.sleep(max(0, began_s + looks / LOOKS_PER_S - time.monotonic()))


if __name__ == "__main__":
    _main(sys.argv[1], *map(Path, sys.argv[2:]))
