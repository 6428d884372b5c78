import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus.spreadsheet import guarded, unguarded
from tulkki.corpus.summary import Summary
from tulkki.errors import UserError

PAIRS = [("Sauna", "Sauna"), ("Good night.", "Huomenta."), ("Thank you.", "Kitos."), ("Welcome.", "Tervetuloa.")]


def correct(workspace, *rows):
    (workspace.corpora / "en-fi.corrections.tsv").write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")


def test_corrections_survive_a_source_that_is_sorted_and_grows(workspace, desk):
    rows = ["keep\tSauna\tSauna\t", "drop\tGood night.\tHuomenta.\t", "mend\tThank you.\tKitos.\tKiitos."]
    correct(workspace, "action\ten\tfi\tnew_fi", *rows, "drop\tNot there.\tEi ole.\t")
    for pairs in (PAIRS, [("Yes.", "Kyllä."), *sorted(PAIRS)]):
        built = desk().give(pairs).build()
        assert {("Sauna", "Sauna"), ("Thank you.", "Kiitos.")} < set(built.rows("train"))
        assert built.reasons == {PAIRS[1]: "correction"}
    assert "match no pair: 1, the first at en-fi.corrections.tsv, row 5" in " ".join(Summary.load(built.folder).notes)


def test_keeping_a_pair_cannot_leak_a_test_sentence(workspace, desk):
    correct(workspace, "action\ten\tfi", "keep\tWelcome.\tTervetuloa.")
    assert PAIRS[3] not in desk().give(PAIRS, test=PAIRS[3:]).build().rows("train")


def test_rejected_rows_run_no_formula_and_can_be_pasted_back(workspace, desk, tulkki):
    pair = desk().give([("=SUM(A1)", "=SUM(A1)"), PAIRS[3]])
    first, second, reason, origin = tulkki("show", "en-fi", "rejected").stdout.rstrip("\n").split("\t")
    assert (first, reason) == ("'=SUM(A1)", "untranslated")
    assert origin.startswith("text-fi.en") and origin.endswith("1")
    correct(workspace, "action\ten\tfi", f"keep\t{first}\t{second}")
    assert pair.build().reasons == {}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["keep\tSauna\tSauna"], "needs a row at the top"),
        (["action\ten\tfi", "kep\tSauna\tSauna"], "row 2: unknown action 'kep'. Did you mean keep"),
        (["action\ten\tfi", "mend\tSauna\tSauna"], "row 2: .* new_en or new_fi"),
    ],
)
def test_a_mistake_is_named(workspace, desk, rows, message):
    correct(workspace, *rows)
    with pytest.raises(UserError, match=message):
        desk().give(PAIRS).build()


@given(st.text("=+-@\"'a ", max_size=5))
def test_a_guarded_cell_is_text_and_reads_back(cell):
    shown = pl.select(guarded(pl.lit(cell))).item()
    assert not shown.startswith(tuple('=+-@"'))
    assert unguarded(shown) == cell
