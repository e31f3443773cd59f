"""Households of five from LFW, through `enroll` and `identify`. `-s` shows the figures."""

from collections import Counter
from itertools import cycle, islice

import numpy as np
import pytest

from kinfolk.lab.tables import share
from tests.support.command import Kinfolk
from tests.support.turning import turned_photo

SLOW = [pytest.mark.slow, pytest.mark.timeout(3600)]


@pytest.mark.parametrize(
    ("turning", "households", "strangers_each"),
    [
        pytest.param(True, 1, 40, marks=SLOW),
        pytest.param(True, 17, 120, marks=SLOW),
        pytest.param(False, 17, 120, marks=SLOW),
    ],
)
def test_photos_at_any_angle(data, tmp_path, turning, households, strangers_each, report):
    rng = np.random.default_rng(0)

    def prepared(files):
        return [turned_photo(f, rng.uniform(0, 360), tmp_path) if turning else f for f in files]

    people = iter(sorted((data / "lfw/members").iterdir()))
    strangers = cycle(sorted((data / "lfw/strangers").rglob("*.jpg")))
    counts = Counter()
    for number in range(households):
        kinfolk = Kinfolk(tmp_path / f"home-{number}")
        members = {person.name: sorted(person.iterdir()) for person in islice(people, 5)}
        for name, photos in members.items():
            *left_out, _ = kinfolk.json("enroll", name, *prepared(photos[:5]), status=None)
            counts["photos left out"] += len(left_out)
        for name, photos in members.items():
            for line in kinfolk.json("identify", *prepared(photos[5:])):
                counts[{name: "right", None: "unknown"}.get(line["person"], "wrong")] += 1
        for line in kinfolk.json("identify", *prepared(islice(strangers, strangers_each))):
            counts["strangers named"] += any(face["person"] for face in line["faces"])
    cells = {
        "Photos": "Turned by any angle" if turning else "Upright",
        "Right": share(counts["right"], 25 * households),
        "Wrong name": counts["wrong"],
        "Strangers named": share(counts["strangers named"], strangers_each * households),
        "Left out of enrollment": f"{counts['photos left out']} of {25 * households}",
    }
    report("turned", cells)
    assert counts["right"] >= 0.95 * 25 * households
    assert counts["wrong"] == 0
    assert counts["strangers named"] <= 0.003 * strangers_each * households
