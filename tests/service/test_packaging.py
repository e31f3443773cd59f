import re
import subprocess
import tomllib
from typing import get_args

from kinfolk.service.machine import PACKAGING, packaged
from kinfolk.settings import Section, Settings

SYSTEM_UNIT = PACKAGING / "system/kinfolk.service"


def test_the_system_units_exposure_is_at_most_two_and_a_half():
    command = ["systemd-analyze", "security", "--offline=true", SYSTEM_UNIT.resolve()]
    report = subprocess.check_output(command, text=True)
    assert float(re.search(r"Overall exposure level.*: ([0-9.]+)", report)[1]) <= 2.5


def test_systemd_knows_every_line_of_the_system_unit(tmp_path):
    unit = tmp_path / "kinfolk.service"
    unit.write_text(SYSTEM_UNIT.read_text().replace("/opt/kinfolk/bin/kinfolk", "/bin/true"))
    command = ["systemd-analyze", "verify", "--recursive-errors=no", unit]
    verified = subprocess.run(command, capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")


def uncommented(text):
    return tomllib.loads(re.sub(r"(?m)^#(?!#)", "", text))


def test_the_annotated_settings_show_every_key_with_a_value_that_works():
    shown = uncommented(packaged("config.toml"))
    Settings.model_validate(shown)
    assert shown.keys() == Settings.model_fields.keys()
    for name, field in Settings.model_fields.items():
        section = (get_args(field.annotation) or [field.annotation])[0]
        assert issubclass(section, Section)
        keys = shown[name][0] if isinstance(shown[name], list) else shown[name]
        assert keys.keys() == section.model_fields.keys(), f"under {name} in packaging/config.toml"


def test_the_annotated_values_are_the_defaults_except_in_examples():
    without_examples = re.sub(r"Example:\n(.+\n)+", "\n", packaged("config.toml"))
    shown = uncommented(without_examples)
    assert shown["presence"]
    assert Settings.model_validate(shown) == Settings()
