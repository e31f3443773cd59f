import pytest

from kinfolk.errors import BadInputError
from kinfolk.files import find_files
from kinfolk.lab.liveness import read_clips, tally, try_clip


@pytest.mark.slow
def test_people_are_present_and_pictures_of_them_are_not(networks, data):
    clips = read_clips(find_files([str(data / "grid")]), networks, fitting=False)
    rows = list(tally(t for n, clip in enumerate(clips) for t in try_clip(clip, networks, 5, n)))
    pictures = [row for row in rows if row.scene.startswith("A picture")]
    (recorded,) = (row for row in rows if row.scene.endswith("as recorded"))
    # About one in twenty passes over all the people, and these are only fifty scenes.
    assert sum(row.ever_alive for row in pictures) <= 0.1 * sum(row.scenes for row in pictures)
    assert recorded.ever_alive == recorded.scenes >= 10


def test_folder_with_no_talking_is_refused(networks):
    with pytest.raises(BadInputError, match="videos"):
        list(read_clips([], networks, fitting=False))
