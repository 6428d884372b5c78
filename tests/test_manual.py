import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tulkki.settings.base import check, yaml
from tulkki.settings.files import PairFile
from tulkki.settings.systems import System

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_tutorials_commands_run(tmp_path, toy_pairs):
    pairs, folder = toy_pairs(460), tmp_path / "mt"
    folder.mkdir()
    for name, rows in (("pairs.xlsx", pairs[:400]), ("more.xlsx", pairs[400:])):
        book = openpyxl.Workbook()
        for row in [("Field notes",), ("No.", "English", "Kven"), *((n, *pair) for n, pair in enumerate(rows))]:
            book.active.append(row)
        book.save(tmp_path / name)
    (tmp_path / "finnish.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in toy_pairs(600, seed=1, vowels="aoyä")))
    printed = {}
    for line in "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).splitlines():
        command, _, redirect = re.sub(r" --(minutes|updates) \d+", "", line).partition(" < ")
        command = command.replace("1000updates", "3updates")
        # The files are the reader's, from outside the workspace, and the budgets are a test's.
        words = [str(tmp_path / word) if (tmp_path / word).is_file() else word for word in shlex.split(command)]
        words += ["--updates=3"] if words[1] in ("train", "bake-off") and "--name" not in words else []
        stdin = f"{pairs[0][0]}\n" if redirect else ""
        done = subprocess.run([sys.executable, "-m", *words], cwd=folder, input=stdin, capture_output=True, text=True)
        assert not done.returncode, f"{line}\n{done.stderr}"
        printed[words[1]] = done.stdout
    assert printed["translate"].count("\n") == 1
    assert "stale" in printed["status"]
    assert re.search(
        "BLEU gain.*bahdanau-gru.*gain is over transformer-3updates", (folder / "table.tex").read_text(), re.S
    )
    assert "copy (untranslated)" in (folder / "table.tex").read_text()
    assert (tmp_path / "outputs" / "carved" / "copy.txt").read_text().splitlines()[0] in dict(pairs)
    assert (tmp_path / "study" / "data" / "more.xlsx").is_file()
    assert any(row["environment"] for row in json.loads((tmp_path / "study" / "results.json").read_bytes()))
    assert "/record/\n" not in (tmp_path / "study" / ".gitignore").read_text()
    assert json.loads((tmp_path / "kven-model" / "model.json").read_bytes())["direction"] == "en-fkv"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_heading_and_examples_of_a_pairs_file_are_valid(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    for document in map(yaml().load, blocks(page, "yaml")):
        if set(document) & set(PairFile.model_fields):
            check(PairFile, document)


def test_every_key_of_a_system_is_in_the_manual():
    manual = (ROOT / "docs" / "settings.md").read_text()
    assert not [key for key in System.model_fields if f"`{key}`" not in manual]
