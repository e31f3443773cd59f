import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.asr import Transcript

from kinfolk.frontends.wyoming.wording import with_name


def prefixed(text, name):
    return with_name(Transcript(text, language="en").event(), name).data


@pytest.mark.parametrize("name", ["None", "unknown", "a/b", "#1", "{{ x }}", "%s", "李明", r"\1"])
def test_a_name_stays_text_in_the_prefix(name):
    assert prefixed(" lights on", name) == {"text": f"[{name}] lights on", "language": "en"}


def test_silence_does_not_become_a_command():
    assert prefixed("", "Ada")["text"] == ""


@given(st.text("[]a ", min_size=1).filter(str.strip), st.none() | st.text("[]b", min_size=1))
def test_only_kinfolk_can_put_a_name_in_brackets(text, name):
    result = prefixed(text, name)["text"]
    assert result.count("[") == result.count("]") == (name is not None)
