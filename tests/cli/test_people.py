import unicodedata
from subprocess import PIPE

import pytest

from tests.support import samples

NAMES = [
    "Zoë",
    "O'Brien",
    "李明",
    "a/b",
    "?",
    "#1",
    "None",
    "unknown",
    "<b>",
    "=1+1",
    "[red]",
    "{0}",
]


def names(kinfolk):
    return [person["person"] for person in kinfolk.json("people")]


def test_people_are_listed_with_the_counts_of_their_samples(enrolled):
    ada, ben = enrolled.json("people")
    stored = enrolled.json("samples", "ada")
    assert (ada["person"], ben["person"]) == ("Ada", "Ben")
    assert ada["faces"] == sum(sample["modality"] == "face" for sample in stored) == 5
    assert ada["voices"] == len(stored) - 5 > 0
    assert {(sample["origin"], sample["taught_by"]) for sample in stored} == {("enrolled", None)}
    assert stored[0]["source"].endswith(".jpg")


def test_awkward_names_stay_text(enrolled):
    old, person_id = "Ada", enrolled.json("people")[0]["id"]
    for name in NAMES:
        enrolled("rename", old, old := name)
        assert {p["person"]: p["id"] for p in enrolled.json("people")}[name] == person_id
        for command in ("people", "samples", "history"):
            assert name in enrolled(command).out
    assert enrolled.json("identify", samples.photo("Ada"))[0]["person"] == old


def test_case_and_unicode_form_do_not_make_a_second_person(enrolled):
    enrolled("rename", "Ada", "Zoë")
    enrolled("enroll", unicodedata.normalize("NFD", "ZOË"), samples.photo("Ada"))
    assert names(enrolled) == ["Ben", "Zoë"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("rename", "Ada", "BEN"), "Ben is already enrolled"),
        (("rename", "Adda", "Eve"), "Did you mean Ada?"),
        (("rename", "Ada", " "), "cannot be empty"),
        (("rename", "Ada", "x" * 101), "at most 100"),
        (("forget", "Eve", "--yes"), "Nobody called Eve"),
        (("forget", "Ada"), "--yes"),
        (("reject", "999"), "no sample 999"),
        (("reject", "9" * 30), "not an id"),
        (("undo",), "nothing to undo"),
        (("undo", "--to", "2001-01-01"), "30 days"),
        (("who",), "not running"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(enrolled, words, said):
    before = enrolled.home.store_file.read_bytes()
    assert said in enrolled(*words, status=1).err
    assert enrolled.home.store_file.read_bytes() == before


def test_a_wrong_call_exits_with_two(kinfolk):
    for words in (["rename", "Ada"], ["pause", "--for", "soon"], ["undo", "--to", "1/2/27"], ["x"]):
        assert "Traceback" not in kinfolk(*words, status=2).err


def test_a_forgotten_person_is_a_stranger(enrolled):
    enrolled("forget", "ada", "--yes")
    found = enrolled.json("identify", samples.photo("Ada"), samples.photo("Ben"))
    assert [line["person"] for line in found] == [None, "Ben"]
    assert "Ada" not in enrolled("history").out


def test_listing_and_forgetting_need_no_model(enrolled, tmp_path):
    enrolled.home.cache_folder.unlink()
    enrolled.env["KINFOLK_MODELS"] = str(tmp_path)
    enrolled("forget", "Ben", "--yes")
    assert names(enrolled) == ["Ada"]


def test_samples_can_be_exported_and_are_then_recognised(enrolled, tmp_path):
    enrolled("samples", "Ben", "--export", tmp_path / "out")
    assert {line["person"] for line in enrolled.json("identify", tmp_path / "out")} == {"Ben"}


def test_a_backup_moves_the_household_to_another_home(enrolled, tmp_path):
    other, backup = type(enrolled)(tmp_path / "other"), tmp_path / "household.kinfolk"
    enrolled("backup", backup)
    assert backup.stat().st_mode & 0o077 == 0
    assert "--force" in enrolled("backup", backup, status=1).err
    other("restore", backup)
    assert other.json("samples") == enrolled.json("samples")
    assert other.json("identify", samples.recording("Ben"))[0]["person"] == "Ben"
    assert "--replace" in other("restore", backup, status=1).err
    assert (
        "not a Kinfolk backup" in other("restore", samples.photo("Ada"), "--replace", status=1).err
    )
    assert names(other) == ["Ada", "Ben"]


def test_a_damaged_store_is_reported_and_set_aside_by_a_restore(enrolled, tmp_path):
    enrolled("backup", backup := tmp_path / "backup")
    store = enrolled.home.store_file
    store.write_bytes(damaged := store.read_bytes()[:50_000])
    for words in (["people"], ["enroll", "Cleo", samples.photo("Cleo")]):
        assert "household.db is damaged" in enrolled(*words, status=1).err
    assert "household.db is damaged" in enrolled.spawn("run", stderr=PIPE).communicate()[1]
    enrolled("restore", samples.photo("Ada"), status=1)
    assert store.read_bytes() == damaged
    enrolled("restore", backup)
    assert names(enrolled) == ["Ada", "Ben"]
    assert next(store.parent.glob("*.damaged-*")).read_bytes() == damaged
