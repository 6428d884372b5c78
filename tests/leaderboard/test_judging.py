import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard import board, judging
from tulkki.leaderboard.verdicts import Verdict

EN_FI = Direction("en", "fi")


@pytest.fixture
def rivals(lab, news):
    lab.submit("good", news.references)
    lab.submit("poor", news.references[:20] + [f"{line} öö" for line in news.references[20:]])


def csv_sheet(lab, answers):
    """A sheet that a speaker saved with these answers: the better one, the worse one, or any other text."""
    path = lab.workspace.root / "sheet.csv"
    path.unlink(missing_ok=True)
    judging.write_sheet(lab.workspace, EN_FI, ("good", "poor"), None, len(answers), path)
    header, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    for row, answer in zip(rows, answers, strict=True):
        better, worse = "ba" if row[2].endswith("öö") else "ab"
        row[4] = {"better": better, "worse": worse}.get(answer, answer)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows([header, *sorted(rows, key=lambda row: row[1])])
    return path


def test_a_blind_shuffled_sheet_comes_back_as_wins_ties_and_losses_on_the_board(lab, news, rivals, tulkki, tmp_path):
    path = tmp_path / "sheet.xlsx"
    tulkki("judge", "sheet", "en-fi", "good", "poor", path, "--sentences", "40")
    book = openpyxl.load_workbook(path)
    rows = list(book.active.iter_rows(min_row=2))
    assert not any(name in str(list(book.active.values)) for name in ("good", "poor"))
    places = [news.sources.index(row[1].value) for row in rows]
    assert len(set(places)) == 40 and min(places) >= 20 and places != sorted(places)
    assert sum(row[2].value.endswith("öö") for row in rows) == 20

    for number, row in enumerate(rows[:38]):
        better, worse = "BA" if row[2].value.endswith("öö") else "AB"
        row[4].value = better if number < 27 else "same" if number < 35 else worse
    book.create_sheet("Notes", 0).append(["Judged on Monday"])
    book.save(path)
    said = "good against poor (Aino): won 27, tied 8, lost 3; 90% of the decided sentences (95% interval 74 to 97)."
    assert said in tulkki("judge", "read", path, "--judge", "Aino").stdout
    assert f"good is preferred.</strong> {said}" in (lab.workspace.site / "en-fi" / "index.html").read_text()


def test_a_sorted_sheet_is_read_and_reading_it_again_counts_once(lab, rivals):
    path = csv_sheet(lab, ["better", "better", "worse", " Tie", ""])
    for judge in ("", "", "Eino"):
        judging.read_sheet(lab.workspace, path, judge)
    found = lab.rows()["poor"]["judgements"]
    assert [(each["judge"], each["wins"], each["ties"], each["losses"]) for each in found] == [
        ("", 2, 1, 1),
        ("Eino", 2, 1, 1),
    ]


def test_a_sheet_that_was_saved_in_a_windows_encoding_is_read_when_that_is_named(lab, rivals):
    path = csv_sheet(lab, ["better", "worse", "better"])
    path.write_bytes(path.read_text().encode("cp1252"))
    with pytest.raises(UserError, match="encoding"):
        judging.read_sheet(lab.workspace, path, "")
    assert judging.read_sheet(lab.workspace, path, "", "windows-1252")[1].wins == 2


def test_a_judgement_says_so_when_an_output_has_changed_since(lab, news, rivals):
    judging.read_sheet(lab.workspace, csv_sheet(lab, ["better"]), "")
    lab.submit("poor", news.sources)
    assert str(board.tables(lab.workspace)[0].verdicts[0]).endswith("An output has changed since.")


def test_a_sheet_that_cannot_be_read_records_nothing(lab, rivals):
    for answers, message in ((["better", "maybe"], r"row \d: 'maybe' is no answer"), (["", ""], "no answers yet")):
        with pytest.raises(UserError, match=message):
            judging.read_sheet(lab.workspace, csv_sheet(lab, answers), "")
    path = csv_sheet(lab, ["better"])
    lines = path.read_text().splitlines()
    for text, message in (([*lines, lines[1]], "row 3.*repeated"), (["a;b", "c;d"], "no Id column")):
        with pytest.raises(UserError, match=message):
            judging.read_sheet(lab.workspace, lab.file("other.csv", text), "")
    assert board.tables(lab.workspace)[0].verdicts == []


def test_a_sheet_is_refused_for_unknown_or_identical_systems_and_overwrites_nothing(lab, rivals, tmp_path):
    for systems, path, message in (
        (("good", "pooor"), tmp_path / "new.csv", "Did you mean poor"),
        (("good", "good"), tmp_path / "new.csv", "nothing to judge"),
        (("good", "poor"), lab.file("filled.csv", ["answers"]), "may hold a speaker's answers"),
    ):
        with pytest.raises(UserError, match=message):
            judging.write_sheet(lab.workspace, EN_FI, systems, None, 10, path)


def test_a_sentence_that_looks_like_a_formula_stays_text(lab, tmp_path):
    lab.test_set(["=SUM(1,2)"], ["=SUMMA(1,2)"])
    lab.submit("mine", ["@A1\x07"])
    for name in ("sheet.xlsx", "sheet.csv"):
        judging.write_sheet(lab.workspace, EN_FI, ("mine", "copy"), None, 1, tmp_path / name)
    cells = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active[2][1:4]
    assert {(cell.value.strip(), cell.data_type) for cell in cells} == {("=SUM(1,2)", "s"), ("@A1", "s")}
    row = list(csv.reader((tmp_path / "sheet.csv").read_text().splitlines()))[1]
    assert sorted(cell[:2] for cell in row[1:4]) == ["'=", "'=", "'@"]


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_holds_the_share_and_mirrors_when_the_systems_swap(wins, losses):
    verdict, mirror = (Verdict(("a", "b"), "", won, 0, lost, True) for won, lost in ((wins, losses), (losses, wins)))
    low, high = verdict.interval
    assert 0 <= low <= verdict.share + 1e-9 and verdict.share - 1e-9 <= high <= 100
    assert mirror.interval == pytest.approx((100 - high, 100 - low), abs=1e-9)


def test_an_answer_may_have_a_full_stop_quotes_or_wide_letters(lab, rivals):
    sheet = csv_sheet(lab, ["Same.", "\uff53\uff41\uff4d\uff45", "“same”", "better"])
    _, found = judging.read_sheet(lab.workspace, sheet, "")
    assert (found.wins, found.ties, found.losses) == (1, 3, 0)
