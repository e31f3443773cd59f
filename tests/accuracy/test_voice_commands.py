"""Real voices through a satellite's stream, named by the voice alone in households of five."""

from collections import Counter
from itertools import cycle, islice

import numpy as np
import pytest

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.daemon.review.group import GroupKind
from kinfolk.daemon.review.groups import Groups
from kinfolk.enrollment.speech import pack
from kinfolk.lab.corpus.households import as_references, draw
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.degrade import reverberate
from kinfolk.lab.tables import share
from kinfolk.pipeline.turns import as_command, by_voice
from kinfolk.sources.files.media import read_sound
from kinfolk.values import Capture, Encounter
from tests.support.noisy_commands import chime, heard, loudest_part, mixed, samples_in

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]
HOUSEHOLDS = 20
LIVING_ROOM = "h010_*"


def enrolled(name, files, networks):
    """Pack the speech into clips, as enrolling by satellite does."""
    said = (part.utterance for file in files for part in heard(read_sound(file), networks))
    clips = pack([Capture(u.clip, u.embedding, "satellite") for u in said], networks)
    return as_references(name, [Take(clip.embedding[None], clip.speech_s) for clip in clips])


def households(references, networks):
    for names in islice(draw(list(references), 5, np.random.default_rng(0)), HOUSEHOLDS):
        own = [reference for name in names for reference in references[name]]
        yield names, Galleries.fit(own, (), networks.calibrations)


def count(homes, commands):
    counts = Counter()
    for names, galleries in homes:
        for speaker, parts in commands:
            command = parts and as_command(parts, galleries).whole.utterance
            named = by_voice(command, galleries).verdict.person_id if command else None
            if speaker in names:
                counts.update(members=1, right=named == speaker, wrong=named not in (None, speaker))
            else:
                counts.update(strangers=1, accepted=named is not None)
    return counts


def cells(counts):
    return {
        "Right": share(counts["right"], counts["members"]),
        "Wrong name": counts["wrong"],
        "Strangers named": share(counts["accepted"], counts["strangers"]),
    }


@pytest.mark.parametrize(
    ("words", "split", "right"),
    [
        ("the same words", lambda files: (files[::2], files[1::2]), 0.85),
        ("other words", lambda files: (files[: len(files) // 2], files[len(files) // 2 :]), 0.78),
    ],
)
def test_one_word_commands(data, networks, report, words, split, right):
    references, commands = {}, []
    for person in find_people(data / "commands"):
        tried = person.files[:3]
        if len(person.files) > 30:
            first, tried = split(person.files)
            references[person.name] = enrolled(person.name, first, networks)
        commands += [(person.name, heard(read_sound(file), networks)) for file in tried]
    counts = count(households(references, networks), commands)
    unheard = sum(not parts for _, parts in commands)
    row = {"Enrolled with": words, "No speech found": share(unheard, len(commands))}
    report("one-word-commands", row | cells(counts))
    assert unheard < 0.02 * len(commands)
    assert counts["right"] >= right * counts["members"]
    assert counts["accepted"] <= 0.01 * counts["strangers"]


def test_review_groups_words_by_their_speaker(data, networks):
    """Three unknown people take turns, with four words each."""
    people, counts = find_people(data / "commands"), Counter()
    said = {
        p.name: [part for file in p.files[:4] for part in heard(read_sound(file), networks)[:1]]
        for p in people
    }
    for names in islice(draw(list(said), 3, np.random.default_rng(0)), 200):
        groups = Groups()
        for words in zip(*(said[name] for name in names), strict=False):
            for name, word in zip(names, words, strict=True):
                command = Encounter("hall", (), word.utterance, command=True)
                calibration = networks.voice_embedder.calibration
                groups.overhear(command, name, calibration, 0.0, GroupKind.COMMAND)
        for group in groups.all():
            speakers = [snippet.source for snippet in group.snippets]
            counts.update(groups=1, several=len(speakers) > 1, mixed=len(set(speakers)) > 1)
    assert counts["several"] > 0.2 * counts["groups"]
    assert counts["mixed"] <= 0.005 * counts["groups"]


@pytest.fixture(scope="module")
def speakers(data, networks):
    """For each corpus, its households, and four later recordings of each person."""
    corpora = []
    for corpus, enrolling in ("deepfaketimit", 5), ("librispeech/members", 3), ("ravdess", 8):
        people = find_people(data / corpus)
        references = {p.name: enrolled(p.name, p.files[:enrolling], networks) for p in people}
        later = [(p.name, read_sound(file)) for p in people for file in p.files[enrolling:][:4]]
        corpora.append((list(households(references, networks)), later))
    return corpora


@pytest.mark.parametrize(
    ("sound", "rooms", "others", "right"),
    [
        ("Nothing", LIVING_ROOM, {}, 0.7),
        ("A television, 12 dB below", LIVING_ROOM, {"show": -12}, 0.7),
        ("Another person's home video, 12 dB below", LIVING_ROOM, {"video": -12}, 0.55),
        ("A chime, 6 dB above", LIVING_ROOM, {"chime": 6}, 0.7),
        ("The assistant's tail, 6 dB above", LIVING_ROOM, {"tail": 6}, 0.65),
        ("That tail and that television", LIVING_ROOM, {"tail": 6, "show": -12}, 0.55),
        ("That television, in rooms that echo more", "IR*", {"show": -12}, 0.15),
    ],
)
def test_commands_among_other_sound(data, networks, speakers, report, sound, rooms, others, right):
    """The command is heard from 1 s to 2.5 s. The stream, and a television, run on for 2 s."""
    readers = cycle(sorted((data / "librispeech/strangers").iterdir()))
    responses, counts = cycle(map(read_sound, sorted((data / "rooms").glob(rooms)))), Counter()
    for homes, later in speakers:
        streams = []
        for number, (speaker, said) in enumerate(later):
            room = next(responses)
            show, tail = read_sound(next(readers)), read_sound(next(readers))
            video = np.resize(later[number - 4][1], samples_in(5))
            sounds = {"show": (show, 4.5), "video": (video, 4.5), "tail": (tail, 0.7)}
            layers = [(loudest_part(reverberate(said, room), 1.5), 1, 0)]
            for name, gain_db in others.items():
                audio, seconds = sounds.get(name) or (chime(), 0.6)
                layers.append((loudest_part(reverberate(audio, room), seconds), 0, gain_db))
            streams.append((speaker, heard(mixed(4.5, *layers), networks)))
        counts += count(homes, streams)
    report("noisy-commands", {"Also heard": sound} | cells(counts))
    assert counts["right"] >= right * counts["members"]
    # A member in the video may be named for the one who speaks over them.
    assert counts["wrong"] <= 0.001 * counts["members"] * ("video" in others)
    assert counts["accepted"] <= 0.01 * counts["strangers"]
