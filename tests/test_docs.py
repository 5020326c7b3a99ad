import re
import runpy
import shlex
from pathlib import Path

import pytest

import anylane
from anylane.cli import main
from anylane.runs.resolve import resolve
from anylane.studies.plan import make_plan
from anylane.worlds.duckie.world import DuckieWorld

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_table_of_parameters_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "make_generated.py"))["parameters_page"]()
    assert (ROOT / "docs" / "parameters.md").read_text(encoding="utf-8") == page, "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
            assert (target := page.parent / file if file else page).exists(), f"{page.name}: {file}"
            assert not heading or heading in anchors(target), f"{page.name}: {file}#{heading}"


@pytest.mark.acceptance
def test_the_commands_and_snippets_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in sorted(PAGES, key=lambda page: page.name != "training.md"):  # which makes the run that others use
        for line in "".join(blocks(page, "sh")).splitlines():
            if line.startswith("anylane "):
                main(shlex.split(line, comments=True)[1:])
        for snippet in blocks(page, "python"):
            exec(snippet, {})
    assert anylane.Run("runs/first").recipe.seed == 1


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("randomization.md", lambda path: DuckieWorld(randomization=path).randomization.strength == 0.8),
        ("duckie.md", lambda path: len(DuckieWorld(map=path).atlas.things) == 1),
        ("training.md", lambda path: resolve(path, None, {}, None).control.centring == 6),
        ("studies.md", lambda path: len(make_plan(path, None, {}).arms) == 4),
    ],
)
def test_the_example_files_load(tmp_path, page, read):
    (path := tmp_path / "example.yaml").write_text(blocks(ROOT / "docs" / page, "yaml")[0], encoding="utf-8")
    assert read(path)
