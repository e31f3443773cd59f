import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.errors import BadInputError
from kinfolk.names import MAX_NAME_LENGTH, clean_name, name_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë", unicodedata.normalize("NFD", "ZOË")),
        ("O'Brien", "o’brien"),
        ("Mary Ann", " mary\u00a0 ann\n"),
        ("Straße", "STRASSE"),
        ("Ada", "\ufeffAda\u200b"),
    ],
)
def test_case_form_and_spacing_do_not_make_a_second_person(one, other):
    assert name_key(clean_name(one)) == name_key(clean_name(other))


def test_accents_do_make_a_second_person():
    assert name_key("Rene") != name_key("René")


@pytest.mark.parametrize(
    "typed", ["", " \t", "\u200b", "a\x1b[2J", "a\0", "\udcff", "a\u202e", "a\uffff", "x" * 101]
)
def test_what_is_not_a_name_is_refused(typed):
    with pytest.raises(BadInputError):
        clean_name(typed)


@given(
    st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=MAX_NAME_LENGTH // 3)
)
def test_a_stored_name_finds_itself(typed):
    name = clean_name(typed)
    assert clean_name(name) == name
    assert name_key(name) == name_key(typed) == name_key(unicodedata.normalize("NFD", typed))
