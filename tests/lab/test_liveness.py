import pytest

from kinfolk.errors import BadInputError
from kinfolk.files import find_files
from kinfolk.lab.liveness import read_clips, tally, try_clip


@pytest.mark.slow
def test_people_are_present_and_pictures_of_them_are_not(networks, data):
    """The scenes and the bounds are those of the table in docs/accuracy.md."""
    folders = [str(data / name) for name in ("deepfaketimit", "grid", "vidtimit")]
    clips = read_clips(find_files(folders), networks, fitting=False)
    trials = (t for n, clip in enumerate(clips) for t in try_clip(clip, networks, 5, n))
    rows = {row.scene: row for row in tally(trials)}
    pictures = [row for scene, row in rows.items() if scene.startswith("A picture")]
    recorded = rows["A person, as recorded"]
    assert sum(row.ever_alive for row in pictures) <= 0.05 * sum(row.scenes for row in pictures)
    assert rows["A picture before a fixed camera"].ever_alive == 0
    assert recorded.ever_alive == recorded.scenes >= 58
    assert recorded.median_wait_s <= 0.2 + 1e-9


def test_folder_with_no_talking_is_refused(networks):
    with pytest.raises(BadInputError, match="videos"):
        list(read_clips([], networks, fitting=False))
