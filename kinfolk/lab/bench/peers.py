"""What people would write instead of Kinfolk, timed on the same frames and sound.

It runs in an environment of its own: python -m kinfolk.lab.bench.peers SCENE MODELS CACHE
"""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from kinfolk.embeddings.downloads import SFACE, YUNET
from kinfolk.embeddings.registry import load_networks
from kinfolk.errors import UnavailableError
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment
from kinfolk.lab.media import segments_in
from kinfolk.sensing.events import Sound
from kinfolk.settings import Models
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Clip, Picture

LOOKS_PER_S = 5
_BLOCK_S = 3

Peer = tuple[Callable[[Picture], int], Callable[[Audio], int]]
"""Embeds a frame's faces, and a recording's speech. Each says how many it found."""


def run_peers(
    python: Path, moments: Sequence[Moment], models: Path, cache: Path
) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for index, moment in enumerate(moments[:: FRAMES_PER_S // LOOKS_PER_S]):
            Path(folder, f"{index:05}.jpg").write_bytes(moment.jpeg)
        np.save(Path(folder, "sound.npy"), np.concatenate([moment.audio for moment in moments]))
        command = [python, "-m", __name__, folder, models, cache]
        finished = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if finished.returncode:
        raise UnavailableError(f"The peers failed in {python}: {finished.stderr[-500:]}")
    for name, share in json.loads(finished.stdout.splitlines()[-1]).items():
        yield Figure(f"one person talking: CPU of {name}", 100 * share, "% of a core")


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
        blocks = np.array_split(audio, max(1, len(audio) // (_BLOCK_S * SAMPLE_RATE_HZ)))
        speech = map(resemblyzer.preprocess_wav, blocks)
        return len([voices.embed_utterance(block) for block in speech if len(block)])

    return see, hear


def _opencv(models: Path, cache: Path) -> Peer:
    detector = cv2.FaceDetectorYN.create(str(models / YUNET.name), "", (640, 480), 0.6)
    faces = cv2.dnn.readNetFromONNX(str(models / SFACE.name))
    networks = load_networks(Models(folder=models), cache)

    def see(picture: Picture) -> int:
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


def _main(scene: Path, models: Path, cache: Path) -> None:
    pictures = [np.asarray(cv2.imread(str(path)), np.uint8) for path in sorted(scene.glob("*.jpg"))]
    audio = np.load(scene / "sound.npy")
    peers = {"dlib with Resemblyzer": _dlib(), "an OpenCV loop": _opencv(models, cache)}
    shares = {}
    for name, (see, hear) in peers.items():
        see(pictures[0])  # Both warm up first.
        hear(audio[: _BLOCK_S * SAMPLE_RATE_HZ])
        # Work that comes in small pieces costs more, so each of our figures has its like here.
        for pace, every_s in (("at full speed", 0), ("in real time", 1 / LOOKS_PER_S)):
            start_s, faces = time.process_time(), 0
            for picture in pictures:
                due_s = time.monotonic() + every_s
                faces += see(picture)
                time.sleep(max(0, due_s - time.monotonic()))
            if not (faces and hear(audio)):
                sys.exit(f"{name} found no face or no speech, so its time means nothing.")
            spent_s = time.process_time() - start_s
            shares[f"{name} {pace}"] = spent_s * SAMPLE_RATE_HZ / len(audio)
    print(json.dumps(shares))


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
