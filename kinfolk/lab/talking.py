"""Fitting the talking check on half of the people in some videos, and measuring it on the rest."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.linalg import fractional_matrix_power

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.lab.degrade import Acoustics, cover_eyes
from kinfolk.lab.media import segments_in
from kinfolk.sensing.active_speaker.av_offset import LAGS_S, STEP_S, AvOffset
from kinfolk.sensing.active_speaker.lips import Mouth, Signals, read_mouth, read_voice, resample
from kinfolk.sensing.active_speaker.synchrony import Mixtures
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.patches import FacePatch
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sensing.vision.tracker import Tracker
from kinfolk.sources.files.media import open_media
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import IN_SYNCHRONY, SAMPLE_RATE_HZ, Audio

CLEAN, FAR, COVERED = "clean", "far field", "eyes covered"

_MAX_CLIP_S = 9
_MIXTURES = 6
_RIDGE = 0.05
_FALSE_PAIRS_EACH = 10
_UNKNOWN_SHIFT_S = 0.3


@dataclass(frozen=True, eq=False)
class Pair:
    """A mouth, and its speech from the first word to the last, which starts at time 0."""

    corpus: str
    person: str
    mouth: Mouth
    audio: Audio

    @property
    def is_for_fitting(self) -> bool:
        return is_for_fitting(self.person)

    def shifted(self, by_s: float) -> "Pair":
        return replace(self, mouth=replace(self.mouth, start_s=self.mouth.start_s + by_s))

    def seen(self, signals: Signals, steps: int) -> Signals:
        seen_s = self.mouth.start_s + STEP_S * np.arange(len(signals))
        return resample(signals, seen_s, STEP_S * np.arange(steps, dtype=float))


@dataclass(frozen=True)
class Rates:
    condition: str
    speech: str
    offset: str
    true_passed: int
    true_pairs: int
    false_passed: int
    false_pairs: int


def is_for_fitting(person: str) -> bool:
    return zlib.crc32(person.encode()) % 2 == 0


def read_pairs(
    files: Iterable[MediaFile], networks: Networks, acoustics: Acoustics | None
) -> dict[str, list[Pair]]:
    """Read videos at corpus/person/clip, by condition. A corpus has one clock offset."""
    pairs: dict[str, list[Pair]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for file in files:
        frames, sound = read_clip(file)
        if sound is None or not (segments := segments_in(sound, networks.vad)):
            continue
        start_s, end_s = max(segments[0].span_s[0] - 0.1, sound.at_s), segments[-1].span_s[1]
        speech = slice(*(round((at_s - sound.at_s) * SAMPLE_RATE_HZ) for at_s in (start_s, end_s)))
        patches = _follow(frames, networks)
        if not (mouth := read_mouth(patches)):
            continue
        folder = Path(file.name).absolute().parent
        pair = Pair(str(folder.parent), folder.name, mouth, sound.audio[speech]).shifted(-start_s)
        pairs[CLEAN].append(pair)
        if acoustics:
            pairs[FAR].append(replace(pair, audio=acoustics.far_field(sound.audio, rng)[speech]))
        if mouth := read_mouth(_follow(_covered(frames, patches), networks)):
            pairs[COVERED].append(replace(pair, mouth=mouth).shifted(-start_s))
    if len({pair.person for pair in pairs[CLEAN]}) < 2:
        raise BadInputError("This needs videos of two or more people talking, a sub-folder each.")
    lags_s = _rough_lags_s(pairs[CLEAN])
    return {name: [p.shifted(-lags_s[p.corpus]) for p in some] for name, some in pairs.items()}


def fit(pairs: Sequence[Pair]) -> Mixtures:
    """Canonical correlation: the mixtures of each side that follow each other most closely."""
    voices = [read_voice(pair.audio) for pair in pairs]
    heard = np.vstack(voices)
    seen = np.vstack([p.seen(p.mouth.signals, len(v)) for p, v in zip(pairs, voices, strict=True)])
    white_seen, white_heard = (
        fractional_matrix_power(np.cov(side.T) + _RIDGE * np.eye(side.shape[1]), -0.5).real
        for side in (seen, heard)
    )
    left, strengths, right = np.linalg.svd(white_seen @ seen.T @ heard @ white_heard / len(seen))
    weights = (strengths / (1 - strengths**2))[:_MIXTURES]
    mixtures = Mixtures(
        white_seen @ left[:, :_MIXTURES], white_heard @ right[:_MIXTURES].T, weights
    )
    others = np.roll(range(len(pairs)), len(pairs) // 2)
    chance = [mixtures.agreement(p.mouth, voices[i], 0) for p, i in zip(pairs, others, strict=True)]
    return replace(mixtures, weights=weights / np.std(np.array(chance)[:, np.abs(LAGS_S) < 0.2]))


def measure(condition: str, pairs: Sequence[Pair], mixtures: Mixtures) -> Iterator[Rates]:
    """A false pair is a talking face with another person's speech that starts with it."""
    lengths = {f"{seconds} s": list(_windows(pairs, seconds)) for seconds in (1, 2, 3, 4)}
    for speech, trials in (lengths | {"whole clip": list(pairs)}).items():
        rng = np.random.default_rng(0)
        voices = [read_voice(pair.audio) for pair in trials]
        learned = AvOffset()
        passed: dict[tuple[str, bool], list[bool]] = defaultdict(list)
        for index, pair in enumerate(trials):
            others = [i for i, other in enumerate(trials) if other.person != pair.person]
            shift_s = rng.uniform(-_UNKNOWN_SHIFT_S, _UNKNOWN_SHIFT_S)
            for i in [*rng.permutation(others)[:_FALSE_PAIRS_EACH], index]:
                for name, offset, at_s in (
                    ("unknown", AvOffset(), shift_s),
                    ("learned", learned, 0),
                ):
                    evidence = mixtures.evidence(pair.mouth, voices[i], at_s)
                    passed[name, i == index].append(offset.weigh(evidence) > IN_SYNCHRONY)
            learned.learn(evidence)
        for name in ("learned", "unknown"):
            true, false = passed[name, True], passed[name, False]
            yield Rates(condition, speech, name, sum(true), len(true), sum(false), len(false))


def read_clip(file: MediaFile) -> tuple[list[Frame], Sound | None]:
    """Give no sound for a file that cannot show lips moving to speech."""
    frames: list[Frame] = []
    sounds: list[Sound] = []
    with suppress(BadInputError), open_media(file) as media:
        if not (isinstance(media, Recording) and media.has_picture and media.has_sound):
            return [], None
        for event in media.events():
            if isinstance(event, Sound):
                sounds.append(event)
            else:
                frames.append(event)
            if len(frames) < 10 * event.at_s - 5:
                return [], None
            if event.at_s > _MAX_CLIP_S:
                break
    audio = [sound.audio for sound in sounds]
    return frames, Sound(sounds[0].at_s, np.concatenate(audio)) if sounds else None


def _follow(frames: Iterable[Frame], networks: Networks) -> Sequence[FacePatch]:
    tracker = Tracker(networks)
    for frame in frames:
        tracker.see(frame, ())
        for face in tracker.faces:
            face.steady = True
    return max((list(f.patches) for f in (*tracker.faces, *tracker.gone)), key=len, default=[])


def _covered(frames: Sequence[Frame], patches: Sequence[FacePatch]) -> Iterator[Frame]:
    marked = [patch for patch in patches if patch.landmarks is not None]
    points = np.array([patch.landmarks for patch in marked]).reshape(-1, 10).T
    for frame in frames:
        landmarks = [np.interp(frame.at_s, [patch.at_s for patch in marked], x) for x in points]
        picture = cover_eyes(frame.pixels.bgr(), np.array(landmarks, np.float32).reshape(5, 2))
        yield Frame(frame.at_s, ArrayPixels(picture))


def _rough_lags_s(pairs: Sequence[Pair]) -> dict[str, float]:
    """Find each corpus's offset with nothing fitted: a mouth is open when its voice is loud."""
    lags_s = np.arange(-0.4, 0.4, STEP_S / 2)
    scores: dict[str, Signals] = defaultdict(lambda: np.zeros(len(lags_s)))
    for pair in pairs:
        loudness = read_voice(pair.audio)[:, 2:7].mean(axis=1)
        opening = pair.mouth.opening_px / (pair.mouth.opening_px.std() + 1e-9)
        seen = np.array([pair.shifted(-lag).seen(opening, len(loudness))[:, 0] for lag in lags_s])
        scores[pair.corpus] += seen @ loudness
    return {corpus: float(lags_s[score.argmax()]) for corpus, score in scores.items()}


def _windows(pairs: Sequence[Pair], seconds: int) -> Iterator[Pair]:
    """Join each person's clips into one constructed take, and cut it into equal lengths."""
    step = round(STEP_S * SAMPLE_RATE_HZ)
    for person in dict.fromkeys(pair.person for pair in pairs):
        own = [(pair, len(pair.audio) // step) for pair in pairs if pair.person == person]
        audio = np.concatenate([pair.audio[: steps * step] for pair, steps in own])
        signals = np.vstack([pair.seen(pair.mouth.signals, steps) for pair, steps in own])
        opening = np.vstack([pair.seen(pair.mouth.opening_px, steps) for pair, steps in own])
        for start_s in range(0, len(audio) // SAMPLE_RATE_HZ - seconds + 1, seconds):
            window = audio[start_s * SAMPLE_RATE_HZ :][: seconds * SAMPLE_RATE_HZ]
            yield Pair("", person, Mouth(-start_s, signals, opening), window)
