import shutil

import pytest

from kinfolk.errors import BadInputError
from kinfolk.files import find_files
from kinfolk.lab.talking import CLEAN, fit, measure, read_pairs
from kinfolk.sensing.active_speaker.synchrony import Mixtures
from tests.support import samples


def test_fitted_mixtures_tell_true_pairs_from_false(networks, tmp_path):
    for name in ("Ada", "Ben"):
        (tmp_path / name).mkdir()
        shutil.copy(samples.video(name), tmp_path / name)
        shutil.copy(samples.photo(name), tmp_path / name)
    pairs = read_pairs(find_files([str(tmp_path)]), networks, None)[CLEAN]
    assert [pair.person for pair in pairs] == ["Ada", "Ben"]
    *_, whole_clips = measure(CLEAN, pairs, fit(pairs))
    assert (whole_clips.true_passed, whole_clips.false_passed, whole_clips.false_pairs) == (2, 0, 2)


def test_folder_with_no_talking_is_refused(networks):
    with pytest.raises(BadInputError, match="videos of two or more people"):
        read_pairs(find_files([str(samples.enrollment("Ada"))]), networks, None)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_four_seconds_with_an_unknown_offset_meet_the_target(networks, data):
    files = find_files([str(data / "grid"), str(data / "deepfaketimit")])
    held_out = [p for p in read_pairs(files, networks, None)[CLEAN] if not p.is_for_fitting]
    rates = measure(CLEAN, held_out, Mixtures.shipped())
    (row,) = (row for row in rates if (row.speech, row.offset) == ("4 s", "unknown"))
    assert row.true_passed >= 0.7 * row.true_pairs
    assert row.false_passed <= 0.02 * row.false_pairs
