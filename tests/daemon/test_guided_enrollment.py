from dataclasses import replace

import pytest

from kinfolk.daemon.guided_enrollment import guide
from kinfolk.errors import UnavailableError
from tests.support import samples
from tests.support.whole_home import opened_home, room


class Damaged:
    def load(self):
        raise UnavailableError("A model is damaged.")


def test_a_damaged_model_is_found_before_the_sitting_begins(tmp_path, networks):
    settings = room("hall", camera=samples.photo("Ada"))
    with opened_home(tmp_path, settings, replace(networks, deferred=(Damaged(),))) as home:
        sitting = guide(home, "Ada", home.household.settings.room("hall"), twin=False, jpeg=False)
        with pytest.raises(UnavailableError, match="damaged"):
            next(sitting)
