from itertools import islice

import numpy as np
import pytest

from kinfolk.errors import BadInputError
from kinfolk.lab.speakernet.batches import VOICES_A_BATCH, stream_batches
from kinfolk.lab.speakernet.speakers import Reader, find_speakers, hold_out
from kinfolk.lab.speakernet.validation import cut_pieces, pair_error_rate
from tests.support import voices

LAYOUTS = {
    "LibriSpeech": {
        "19": ["train/19/198/19-198-0000.flac", "train/19/227/19-227-0001.flac"],
        "103": ["103-1240-0000.opus"],
    },
    "VoxForge": {
        "ada-b": ["ada-b-20080101-abc/wav/a1.wav", "ada-b-20090202/flac/a1.flac"],
        "anonymous-20080101-x": ["anonymous-20080101-x/wav/a1.wav"],
        "anonymous-20080101-y": ["anonymous-20080101-y/wav/a1.wav"],
    },
    "TIMIT": {
        "FCJF0": ["TRAIN/DR1/FCJF0/SA1.WAV", "TRAIN/DR1/FCJF0/SX37.WAV"],
        "MDAB0": ["TEST/DR1/MDAB0/SA1.WAV"],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_speakers_are_found_in_each_layout(tmp_path, layout):
    expected = {name: [tmp_path / f for f in files] for name, files in LAYOUTS[layout].items()}
    for path in (path for paths in expected.values() for path in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        for file in (path, path.with_suffix(".PHN"), path.with_name(f"._{path.name}")):
            file.touch()
    assert find_speakers(tmp_path) == expected


def test_timits_sphere_files_are_read(tmp_path):
    audio = voices.speech(0, 0)
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(audio)}\n"
        "sample_rate -i 16000\nsample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
    )
    samples = (audio * 32767).astype("<i2").tobytes()
    (tmp_path / "SA1.WAV").write_bytes(header.encode().ljust(1024) + samples)
    assert Reader()(tmp_path / "SA1.WAV") == pytest.approx(audio, abs=1e-3)


def test_broken_and_silent_files_are_passed_over_and_noted(tmp_path):
    (tmp_path / "broken.wav").write_text("no")
    voices.write_wav(tmp_path / "silent.wav", np.zeros(32_000))
    read, speakers = Reader(), {file.stem: [file] for file in tmp_path.iterdir()}
    with pytest.raises(BadInputError, match="Fewer than two speakers"):
        next(stream_batches(speakers, read, np.random.default_rng(0)))
    assert cut_pieces(speakers, read) == []
    assert set(read.skipped) == set(tmp_path.iterdir())


def test_unseen_speakers_are_never_trained_on():
    speakers = {str(number): [] for number in range(36)}
    seen, unseen = hold_out(speakers)
    assert len(unseen) == 6
    assert sorted([*seen, *unseen]) == sorted(speakers)


def test_a_batch_reads_only_what_it_needs_of_a_large_corpus():
    opened, audio = [], voices.speech(0, 0, rounds=1)
    speakers = {str(number): [f"{number}-{take}" for take in range(9)] for number in range(5000)}
    batches = stream_batches(
        speakers, lambda f: opened.append(f) or audio, np.random.default_rng(0)
    )
    *_, batch = islice(batches, 3)
    assert len(opened) == 2 * (VOICES_A_BATCH + 2)
    assert batch.windows.shape == (4 * VOICES_A_BATCH, 64, 64, 3)
    assert set(np.unique(batch.voices, return_counts=True)[1]) == {4}


def test_the_error_rate_is_zero_for_true_labels_and_high_for_false_ones():
    embeddings = np.repeat(np.eye(2), 4, axis=0)
    assert pair_error_rate(embeddings, "aaaabbbb") == 0
    assert pair_error_rate(embeddings, "abababab") > 0.5
