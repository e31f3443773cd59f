"""Short commands from across a room, with each thing that the camera may be showing meanwhile.

The scenes are constructed from studio clips, and played through the pipeline. Each command is
given to a copy of it, so that no command helps the next.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.daemon.satellite_stream import Chunk
from kinfolk.embeddings.interface import Networks
from kinfolk.files import MediaFile
from kinfolk.lab.degrade import Acoustics, sensor_noise
from kinfolk.lab.media import command_of, pcm_of, segments_in
from kinfolk.lab.tables import Table, share
from kinfolk.lab.talking import read_clip
from kinfolk.pipeline.events import Speech
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Frame
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture
from kinfolk.words import Modality

_LENGTHS_S = 1.0, 1.5
_CUTS, _VISITORS, _HOUSEMATES = 2, 6, 2
"""Of each clip: commands, and those of others that are given in their place."""
_MARGIN_S, _ANSWER_S = 0.3, 0.5
_STEP_S, _HEIGHT_PX = 0.04, 240
_START_S = 10.0
_LEAD_IN_STEPS, _SILENT_STEPS, _HIDDEN_STEPS = 40, 50, 100


@dataclass(frozen=True, eq=False)
class Take:
    """One clip of one person, and the commands that were cut from it."""

    person: str
    file: Path
    commands: Sequence[tuple[float, Audio]]
    """When each begins in the clip, and what the satellite hears."""


@dataclass(frozen=True)
class Answer:
    speaker: str | None
    """None for a visitor."""
    speech: Speech | None


def cut_commands(person: str, file: Path, networks: Networks, acoustics: Acoustics) -> Take:
    rng, commands = np.random.default_rng(list(file.name.encode() + person.encode())), []
    sound = read_clip(MediaFile(str(file), file))[1]
    if sound and (segments := segments_in(sound, networks.vad)):
        first_s, last_s = segments[0].span_s[0], segments[-1].span_s[1]
        for length_s in rng.uniform(*_LENGTHS_S, _CUTS):
            start_s = rng.uniform(first_s, max(first_s, last_s - length_s))
            first, count, margin = (
                round(s * SAMPLE_RATE_HZ) for s in (start_s - sound.at_s, length_s, _MARGIN_S)
            )
            said = np.pad(sound.audio[first:][:count], margin)
            commands.append((start_s - _MARGIN_S, acoustics.far_field(said, rng)))
    return Take(person, file, sorted(commands, key=lambda c: c[0] + len(c[1]) / SAMPLE_RATE_HZ))


class Rehearsal:
    """Its satellite learns the camera's lag as a home's does, from the commands that it names."""

    def __init__(self, networks: Networks, parameters: PipelineParameters) -> None:
        self.answers: dict[tuple[str, str], list[Answer]] = defaultdict(list)
        """By who speaks, and what the camera shows."""
        self.networks, self.parameters = networks, parameters
        self.offset, self._rng = AvOffset(), np.random.default_rng(0)

    def play(self, galleries: Galleries, take: Take, takes: Sequence[Take]) -> None:
        """`take` is a member's. Their housemates and the visitors come from `takes`."""
        members = {reference.person_id for reference in galleries.references}
        visitors = [t for t in takes if t.person not in members and t.commands]
        housemates = [t for t in takes if t.person in members - {take.person} and t.commands]
        others = [*self._some(visitors, _VISITORS), *self._some(housemates, _HOUSEMATES)]
        own = [(take.person, audio) for _, audio in take.commands]
        film = _Film(take, self.networks)

        blind = _Stage(self, galleries, take.person)
        blind.ask("nothing: there is no camera", own + others[:_VISITORS])
        stage = _Stage(self, galleries, take.person)
        for (start_s, audio), command in zip(take.commands, own, strict=True):
            stage.show(film.talking, until_s=start_s + len(audio) / SAMPLE_RATE_HZ + _ANSWER_S)
            stage.ask("the member talking", [command, *others[stage.asked % 2 :: 2]], start_s)
        stage.show(film.talking + film.silent)
        stage.ask("the member, silent", others)
        stage.show(film.talking + film.silent + film.hidden)
        stage.ask("the member's body", own + others)

        guest = visitors[self._rng.integers(len(visitors))]
        theirs, stage = _Film(guest, self.networks), _Stage(self, galleries, take.person)
        beside = _side_by_side(film.silent, theirs.talking)
        for start_s, audio in guest.commands:
            stage.show(beside, until_s=start_s + len(audio) / SAMPLE_RATE_HZ + _ANSWER_S)
            stage.ask("the visitor talking, beside a member", [(guest.person, audio)], start_s)
        stage.show(beside + _side_by_side(film.hidden, theirs.hidden))
        same = [(t.person, a) for t in visitors if t.person == guest.person for _, a in t.commands]
        stage.ask("the bodies of the visitor and a member", same[:_VISITORS])

    def table(self, name: str) -> Table:
        rows = []
        for (who, shown), answers in sorted(self.answers.items(), key=lambda row: row[0][0]):
            told = [
                (a.speaker, a.speech and a.speech.id, a.speech and a.speech.likely) for a in answers
            ]
            right = share(sum(true == named for true, named, _ in told), len(told))
            wrong = share(sum(named not in (None, true) for true, named, _ in told), len(told))
            likely = share(sum(true == guess for true, _, guess in told), len(told))
            is_member = answers[0].speaker is not None
            rows.append(
                (who, shown, right if is_member else "-", wrong, likely if is_member else "-")
            )
        headings = "Who speaks", "The camera shows", "Named", "Wrong name", "`likely` is right"
        return Table(name, headings, rows)

    def _some(self, takes: Sequence[Take], count: int) -> Iterator[tuple[str, Audio]]:
        for index in self._rng.integers(len(takes), size=count) if takes else ():
            commands = takes[index].commands
            yield takes[index].person, commands[self._rng.integers(len(commands))][1]


class _Film:
    """A clip after a lead-in, its still end to and fro, and then that with the face covered."""

    def __init__(self, take: Take, networks: Networks) -> None:
        frames, _ = read_clip(MediaFile(str(take.file), take.file))
        times_s = np.arange(0, frames[-1].at_s, _STEP_S)
        shown = np.searchsorted([frame.at_s for frame in frames], times_s - 1e-3)
        pictures = [_small(frames[index].pixels.bgr()) for index in shown]
        self.talking = _to_and_fro(pictures[:12], _LEAD_IN_STEPS + 1)[:0:-1] + pictures
        self.silent = _to_and_fro(pictures[:-9:-1], _SILENT_STEPS)
        faces = networks.face_detector.detect(pictures[-1])
        x, y, width, height = faces[0].box.rounded() if faces else (0, 0, 0, 0)
        self.hidden = [p.copy() for p in _to_and_fro(pictures[:-9:-1], _HIDDEN_STEPS)]
        for picture in self.hidden:
            hair = np.median(picture[max(y - 8, 0) : y + 1, x : x + width + 1], axis=(0, 1))
            head = (x + width / 2, y + height / 2), (1.1 * width, 1.1 * height), 0
            cv2.ellipse(picture, head, hair.tolist(), cv2.FILLED)


class _Stage:
    def __init__(self, rehearsal: Rehearsal, galleries: Galleries, member: str) -> None:
        self.asked = 0
        self._rehearsal, self._member, self._shown = rehearsal, member, 0
        self._names = {r.person_id: r.person_id for r in galleries.references}
        self._arbiter = Arbiter(galleries)
        seen = Perception(rehearsal.networks, "lab", AvOffset(), satellite_offset=rehearsal.offset)
        self._pipeline = Pipeline(seen, self._arbiter, self._names, None, rehearsal.parameters)
        self._pipeline.has_satellite, self._pipeline.presence.working[Modality.VOICE] = True, False

    def show(self, film: Sequence[Picture], until_s: float = np.inf) -> None:
        """Go on from the last picture shown. The clip itself begins at time 0."""
        while self._shown < len(film) and self._at_s <= until_s:
            picture = sensor_noise(film[self._shown], np.random.default_rng(self._shown), 1)
            self._pipeline.step(Frame(_START_S + self._at_s, ArrayPixels(picture)))
            self._shown += 1

    def ask(
        self, shown: str, commands: Sequence[tuple[str, Audio]], start_s: float | None = None
    ) -> None:
        self.asked += 1
        for person, audio in commands:
            length_s = len(audio) / SAMPLE_RATE_HZ
            end_s = self._at_s if start_s is None else start_s + length_s
            chunk = Chunk(_START_S + end_s, pcm_of(audio))
            command = command_of(chunk, self._rehearsal.networks, self._arbiter.galleries)
            shared = self._pipeline.perception, self._arbiter
            copy = deepcopy(self._pipeline, {id(part): part for part in shared})
            turns = copy.step(command).turns if command else ()
            speaker = person if person in self._names else None
            who = (
                "A visitor"
                if not speaker
                else "That member"
                if person == self._member
                else "Another member"
            )
            answer = Answer(speaker, turns[0].speech if turns else None)
            self._rehearsal.answers[who, shown].append(answer)

    @property
    def _at_s(self) -> float:
        return (self._shown - _LEAD_IN_STEPS) * _STEP_S


def _small(picture: Picture) -> Picture:
    scale = _HEIGHT_PX / len(picture)
    return np.asarray(cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA), np.uint8)


def _to_and_fro(pictures: Sequence[Picture], count: int) -> list[Picture]:
    return list(islice(cycle([*pictures, *pictures[-2:0:-1]]), count))


def _side_by_side(left: Sequence[Picture], right: Sequence[Picture]) -> list[Picture]:
    return [np.hstack(both) for both in zip(_to_and_fro(left, len(right)), right, strict=True)]
