import io
import json
import re
import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.parts import runs, sentences
from tulkki.models.serving import n_best
from tulkki.models.stream import LONGEST_LINE, translate_stream
from tulkki.models.translate import Request
from tulkki.models.vocabulary import Vocabulary
from tulkki.plan.selection import chosen


@pytest.fixture
def folder(trained):
    return chosen(trained[0], Direction("en", "qaa"), None).folder(trained[0])


@pytest.fixture
def translated(trained):
    def run(data):
        workspace, output = trained[0], io.BytesIO()
        system = chosen(workspace, Direction("en", "qaa"), None)
        translate_stream(partial(n_best, workspace, system), Request(), False, io.BytesIO(data), output)
        return output.getvalue().decode().split("\n")[:-1]

    return run


def test_the_boards_bleu_is_what_the_sacrebleu_command_gives_for_translates_output(trained, run_tulkki, tmp_path):
    workspace, pairs = trained
    output = run_tulkki(workspace, "translate", "en-qaa", stdin="".join(f"{source}\n" for source, _ in pairs)).stdout
    (tmp_path / "references").write_text("".join(f"{target}\n" for _, target in pairs))
    command = [sys.executable, "-m", "sacrebleu", tmp_path / "references", "--score-only", "--width=2"]
    bleu = float(subprocess.run(command, input=output, capture_output=True, text=True, check=True).stdout)
    rows = {row["system"]: row for row in json.loads(run_tulkki(workspace, "leaderboard", "--json").stdout)}
    assert rows["transformer"]["bleu"] == pytest.approx(bleu, abs=0.01)
    assert rows["copy"]["bleu"] < 10 < 70 < bleu


def test_there_is_one_output_line_for_each_input_line_in_order(trained, translated):
    first, second = (source for source, _ in trained[1][:2])
    lines = [first, "", "   ", "🦉 owl", f"{first}\u2028{second}\r{first}\f", " ".join([first] * 120), second]
    outputs = translated("\n".join(lines).encode())
    assert len(outputs) == len(lines)
    assert [outputs[0], outputs[-1]] == translated(f"{first}\n{second}\n".encode())
    assert outputs[1:3] == ["", ""]
    assert len(outputs[5].split()) > 0.8 * len(lines[5].split())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_saved_on_windows_translates_the_same(trained, translated, encoding):
    sources = [source for source, _ in trained[1][:3]]
    assert translated("\r\n".join(sources).encode(encoding)) == translated("\n".join(sources).encode())


def test_a_lost_placeholder_or_address_gets_a_warning_with_its_line(translated, capsys):
    translated(b"red dog sees cat.\nold %(name)s likes https://example.org/a.\n")
    assert re.fullmatch(r"Line 2: .*%\(name\)s.*https://example.org/a.*\n", capsys.readouterr().err)


@pytest.mark.parametrize(("data", "message"), [(b"dog\nk\xe4si\n", "Line 2"), (b"a" * 3 * LONGEST_LINE, "is over")])
def test_bad_input_is_refused_with_its_line(translated, data, message):
    with pytest.raises(UserError, match=message):
        translated(data)


def test_a_byte_piece_cannot_break_a_line(folder):
    assert Vocabulary.load(folder).join(["▁dog", "<0x0A>", "<0x0D>", "<0xE2>", "▁cat"]) == "dog cat"


@given(st.lists(st.sampled_from(["▁a", "b", ".", ",", "▁"]), max_size=200), st.integers(1, 40))
def test_a_long_line_is_cut_into_parts_that_fit_and_nothing_is_lost(pieces, longest):
    parts = list(runs(pieces, longest))
    assert [piece for part in parts for piece in part] == pieces
    assert all(0 < len(part) <= longest for part in parts)


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Smith and J. Doe came.|“Why?” he asked.|(Nobody knew.)",
        "Tulin 3. maaliskuuta, esim. 5 kertaa!|Miksi?",
        "মই যাওঁ।|তুমি থাকা।",
    ],
)
def test_sentences_are_told_apart(text):
    assert sentences(text.replace("|", " ")) == text.split("|")


def test_translating_imports_no_heavy_library(trained):
    command = [sys.executable, "-X", "importtime", "-m", "tulkki", "-C", trained[0].root, "translate", "en-qaa"]
    log = subprocess.run(command, input="red dog.", capture_output=True, text=True, check=True).stderr
    assert not re.findall(r"\| +(torch|fairseq|polars|airflow)$", log, re.MULTILINE)


def test_the_model_cards_snippet_translates_without_tulkki(trained, run_tulkki, translated, tmp_path):
    run_tulkki(trained[0], "export", "model", "en-qaa", tmp_path / "model")
    card = (tmp_path / "model" / "README.md").read_text()
    snippet = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    text = "".join(f"{source}\n" for source, _ in trained[1][:5])
    done = subprocess.run(
        [sys.executable, "-c", snippet], input=text, cwd=tmp_path / "model", capture_output=True, text=True
    )
    assert done.stdout.splitlines() == translated(text.encode())
    assert "tulkki" not in snippet
    assert "| toy | 30 |" in card
