"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import fitscope
from fitscope.analysis.finding import GIVEN_AWAY, GRAVEST_FIRST, NO_BETTER
from fitscope.analysis.spec import Spec
from fitscope.cli import main
from tables import mixed

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.fixture
def files(tmp_path, monkeypatch, user):
    monkeypatch.chdir(tmp_path)
    sales = mixed().rename(columns={"y": "revenue"})
    sales.to_excel("sales.xlsx", index=False)
    sales.drop(columns="revenue").to_csv("next-month.csv", index=False)
    main(["fit", "sales.xlsx", "--target", "revenue", "--save", "sales.fitscope"])
    return sales


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_python_examples_run(page, files):
    names = {"fitscope": fitscope, "frame": files}
    for example in examples(page, "python"):
        exec(example, names)
    assert len(names) > 2


@pytest.mark.parametrize("page", ["README.md", "command-line.md", "exports.md"])
def test_commands_run(page, files):
    lines = [line for example in examples(page, "sh") for line in example.splitlines() if line.startswith("fitscope ")]
    assert [main(shlex.split(line, comments=True)[1:]) for line in lines] == [0] * len(lines)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)", text(page))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []
    assert page == "README.md" or f"docs/{page}" in text("README.md")


def test_every_option_and_finding_is_documented():
    source = "".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "app" / "fitscope" / "analysis").rglob("*.py")
    )
    codes = {GIVEN_AWAY, NO_BETTER, *re.findall(r'Finding\(\s*"(\w+)"', source)}
    assert codes == set(GRAVEST_FIRST) == set(re.findall(r"^\| `(\w+)`", text("findings.md"), re.M))
    assert [name for name in Spec().values() if f"`{name}`" not in text("python.md")] == []
