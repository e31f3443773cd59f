"""Keeps the docs true to the product."""

import ast
import re
from pathlib import Path

import pytest
import typer

from kinfolk.cli.main import build_app
from kinfolk.frontends.dbus import Identity
from kinfolk.lab.tables import find_table
from kinfolk.settings_file import load_settings

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
INTERNALS = [page for page in PAGES if page.parent.name == "internals"]
PACKAGE = CHECKOUT / "kinfolk"
PACKAGES = [file.parent.name for file in PACKAGE.glob("*/__init__.py")]


def name_of(page):
    return str(page.relative_to(CHECKOUT))


def commands(group=None, prefix=""):
    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_every_command_is_documented_and_its_help_has_an_example():
    page = (CHECKOUT / "docs/commands.md").read_text()
    found = dict(commands())
    assert [name for name in found if not re.search(f"`{name}[` ]", page)] == []
    assert [name for name, c in found.items() if f"kinfolk {name}" not in c.help] == []


def test_every_member_of_the_dbus_interface_is_documented():
    page = (CHECKOUT / "docs/dbus.md").read_text()
    members = [name for name in vars(Identity) if name[0].isupper()]
    assert "WhoIsHere" in members
    assert [name for name in members if f"`{name}" not in page] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"{page.relative_to(CHECKOUT)})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_and_settings_load(page, tmp_path, monkeypatch):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for settings in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        (path := tmp_path / "config.toml").write_text(settings)
        for variable in re.findall(r'env = "(\w+)"', path.read_text()):
            monkeypatch.setenv(variable, "secret")
        path.write_text(re.sub(r"/run/secrets/\w+", "/dev/null", path.read_text()))
        load_settings(path)


def code_in(page):
    """Yield each line of a block of code, and each span between backticks."""
    for number, part in enumerate(page.read_text().split("```")):
        if number % 2:
            yield from part.replace("\\\n", " ").splitlines()[1:]
        else:
            yield from (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", part))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_commands_and_options_that_are_shown_exist(page):
    known = dict(commands())
    groups = {"lab", "service", "ARGS"}
    for code in code_in(page):
        typed = re.search(r"(?:^|^\$ |sudo )(?:kinfolk|\./run) +(\w.*)", code)
        words = re.split(" # | -- ", typed[1] if typed else code)[0]
        name = next((name for name in known if f"{words} ".startswith(f"{name} ")), None)
        if name is None:
            assert not typed or words.strip() in groups, code
            continue
        options = {option for each in known[name].params for option in each.opts}
        assert set(re.findall(r"--[\w-]+", words)) <= options | {"--debug", "--help"}, code


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_paths_of_code_exist(page):
    """A path may start at the checkout or inside the package, or be a file's name alone."""
    starts = "|".join(["kinfolk", "tests", "scripts", "packaging", "examples", *PACKAGES])
    pattern = rf"(?<![\w/.<~-])(?:(?:{starts})/[\w/.-]*|\w+\.py\b)"
    files = {file.name for top in (PACKAGE, CHECKOUT / "examples") for file in top.rglob("*.py")}
    paths = {path for code in code_in(page) for path in re.findall(pattern, code)}
    paths = {path for path in paths - files if not path.startswith("kinfolk/ID/")}  # MQTT's topics
    assert [p for p in paths if not ((CHECKOUT / p).exists() or (PACKAGE / p).exists())] == []


@pytest.fixture(scope="module")
def definitions():
    """Every name that a module defines, and `Class.member` for each member of a class."""
    names = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.parse(file.read_text()).body:
            names |= defined_by(node)
            if isinstance(node, ast.ClassDef):
                members = {name for inner in ast.walk(node) for name in defined_by(inner)}
                names |= members | {f"{node.name}.{member}" for member in members}
    return names


def defined_by(node):
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        return {node.name}
    targets = getattr(node, "targets", [node.target] if isinstance(node, ast.AnnAssign) else [])
    parts = (part for target in targets for part in ast.walk(target))
    return {getattr(part, "attr", None) or getattr(part, "id", "") for part in parts}


@pytest.mark.parametrize("page", [CHECKOUT / "docs/glossary.md", *INTERNALS], ids=name_of)
def test_the_names_of_classes_and_functions_exist(page, definitions):
    pattern = r"[A-Z][a-z]\w*(\.\w+)?|[a-z]+_[a-z_]+"
    named = {code for code in code_in(page) if re.fullmatch(pattern, code)}
    assert named - definitions == set()


def cell(table, row, column):
    """Return a figure of the docs, without its counts. `row` is how its line begins."""
    [found] = filter(None, (find_table(table, page.read_text()) for page in PAGES))
    headings, *lines = found[1].splitlines()
    [line] = (line for line in lines if line.startswith(f"| {row}"))
    return line[2:-2].split(" | ")[headings[2:-2].split(" | ").index(column)].split(" ")[0]


def test_the_readmes_accuracy_is_that_of_the_tables():
    readme = " ".join(PAGES[0].read_text().split())
    voices = "calibrate-deepfaketimit-librispeech"
    for label, table, row in (
        ("Faces in the wild", "calibrate-lfw", "lfw | 5"),
        ("2 s of read speech", voices, "librispeech | 5"),
        ("2 s of speech, with everyone in one noisy room", voices, "deepfaketimit | 5"),
        ("2 s of acted speech, much of it shouted", "ravdess-enrolled", "voice | 5"),
    ):
        figures = (cell(table, row, c) for c in ("Right", "Wrong name", "Strangers named"))
        assert f"| {label} | {' | '.join(figures)} |" in readme
    for words, row in (("mostly long lines", "sitcom-1"), ("under 2 s", "sitcom-2: clips")):
        right, wrong, guests = (
            cell("scenarios-speakers", row, c) for c in ("Right", "Wrong", "Strangers named")
        )
        assert re.search(rf"{words} \| {right} of \d+ clips \| {wrong} \| {guests} \|", readme)
    for label, shown in (
        ("The member talking", "the member talking"),
        ("Only the member's body", "the member's body"),
        ("Nothing", "nothing"),
    ):
        named = cell("speakers-held-out", f"That member | {shown}", "Named")
        lent = cell("speakers-held-out", f"A visitor | {shown}", "Wrong name")
        assert f"| {label} | {named} | {lent} |" in readme
    for words, *place in (
        ("the published rule took {}", "ravdess-voice", "the bare table", "Wrong samples"),
        ("six guards, took {}", "ravdess-voice", "Kinfolk", "Wrong samples"),
        ("{} of that for faces", "ravdess-face", "Kinfolk", "Share of the gain"),
        ("{} for voices", "ravdess-voice", "Kinfolk", "Share of the gain"),
        ("a member in {} of trials", "ravdess-conditions", "eyes covered | 6", "Strangers named"),
    ):
        assert words.format(cell(*place)) in readme


@pytest.mark.parametrize(
    ("claim", "table", "row"),
    [
        ("under {}% of a core in an empty room", "bench-mjpeg", "empty room, 480p: CPU"),
        ("under {}% while somebody talks", "bench-mjpeg", "studio talk, 480p: CPU, decoding aside"),
        ("under {} MB", "bench-mjpeg", "studio talk, 480p: memory"),
        ("a face in under {} ms", "bench-delays", "from a face appearing to its name |"),
    ],
)
def test_the_readmes_bounds_on_cost_hold_in_the_tables(claim, table, row):
    readme = " ".join(PAGES[0].read_text().split())
    bound = re.search(claim.format(r"([\d.]+)"), readme)[1]
    assert float(cell(table, row, "Kinfolk")) < float(bound)
