import re
import subprocess
import sys

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from tulkki.corpus import spelling
from tulkki.corpus.sources import read_lines
from tulkki.leaderboard import board, bootstrap, metrics
from tulkki.leaderboard.chrf import FastCHRF
from tulkki.leaderboard.ter import FastTER


def sentence(vocabulary, shortest, longest):
    return st.lists(st.sampled_from(vocabulary), min_size=shortest, max_size=longest).map(" ".join)


def sacrebleu_command(*arguments):
    # Text, since its JSON fails on the intervals of chrF++ and TER under NumPy 2.
    command = [sys.executable, "-m", "sacrebleu", "--chrf-word-order", "2", "-w", "4", "-f", "text", *arguments]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def paired_bootstrap(*arguments):
    """Scores with their intervals, and p-values, both by system and then by metric."""
    table = sacrebleu_command(*arguments, "--paired-bs")
    cells = [tuple(map(float, cell)) for cell in re.findall(r"([\d.]+) \(([\d.]+) ± ([\d.]+)\)", table)]
    scores = [[score, mean - half, mean + half] for score, mean, half in cells]
    return scores, [float(value) for value in re.findall(r"\(p = ([\d.]+)\)", table)]


@settings(max_examples=200)
@given(sentence("abcdE", 0, 14), st.lists(sentence("abcde", 0, 14), min_size=1, max_size=3))
def test_fast_ter_counts_the_same_edits_as_sacrebleu(output, references):
    assert FastTER().sentence_score(output, references).score == sacrebleu.sentence_ter(output, references).score


@settings(max_examples=12)
@given(st.integers(0, 70), st.integers(0, 70), st.integers(1, 12), st.integers(0, 60))
def test_fast_ter_agrees_where_the_best_alignment_is_outside_sacrebleus_beam(before, after, shared, tail):
    common = [f"w{number}" for number in range(shared)]
    output, reference = " ".join(["x"] * before + common + ["z"] * tail), " ".join(["y"] * after + common)
    for a, b in ((output, reference), (reference, output)):
        assert FastTER().sentence_score(a, [b]).score == sacrebleu.sentence_ter(a, [b]).score


@settings(max_examples=150)
@given(st.lists(st.lists(st.text("ab (.\0\xa0া🐟", max_size=14), min_size=2, max_size=4), min_size=1, max_size=4))
def test_fast_chrf_counts_the_same_ngrams_as_sacrebleu(rows):
    outputs, references = [row[0] for row in rows], metrics.streams(row[1:] for row in rows)
    expected = sacrebleu.CHRF(word_order=2)._extract_corpus_statistics(outputs, references)
    assert FastCHRF(word_order=2)._extract_corpus_statistics(outputs, references) == expected


@given(st.lists(st.tuples(st.text("ab ,.কা", max_size=12), st.text("ab ,.কা", max_size=12)), min_size=1, max_size=4))
def test_chrf_is_sacrebleus(pairs):
    outputs, references = map(list, zip(*pairs, strict=True))
    expected = sacrebleu.corpus_chrf(outputs, [references], word_order=2).score
    assert metrics.chrf(outputs, references, spelling.Rules()) == pytest.approx(expected)


def test_scores_intervals_and_p_values_equal_the_sacrebleu_commands(lab, news):
    outputs = {"one": lab.spoil(news.references, 0.3, 1), "two": lab.spoil(news.references, 0.32, 2)}
    outputs["two"][::3] = [" ".join(line.split()[3:] + line.split()[:2]) for line in outputs["two"][::3]]
    for name, lines in outputs.items():
        lab.submit(name, lines)
    files = [lab.file(name, lines) for name, lines in outputs.items()]
    reference = lab.file("ref", news.references)
    scores, p_values = paired_bootstrap(reference, "-i", *files, "-m", "bleu", "chrf", "ter")

    rows = lab.rows()
    ours = [[rows[name][metric], *rows[name][f"{metric}_ci"]] for name in outputs for metric in board.METRICS]
    assert ours == [pytest.approx(each, abs=1e-3) for each in scores]
    assert 0.001 < rows["two"]["p_values"]["one"] == pytest.approx(p_values[0], abs=1e-4)
    assert f"BLEU|{rows['one']['signature']} = " in sacrebleu_command(reference, "-i", files[0], "--confidence")


def test_wmt17_outputs_get_their_published_scores_and_the_two_best_share_a_rank(lab, public_data):
    wmt = public_data / "wmt"
    references = read_lines(wmt / "newstest2017-enfi-ref.fi.sgm", "fi")
    lab.test_set(read_lines(wmt / "newstest2017-enfi-src.en.sgm", "en"), references)
    published = {
        "HY-HNMT": (1, 20.72, 50.85),
        "HY-HNMT-ensemble": (1, 20.65, 50.63),
        "HY-SMT": (3, 15.87, 46.81),
        "HY-AH": (4, 9.33, 42.07),
    }
    outputs = {name: read_lines(wmt / "outputs" / f"{name}.sgm", "fi") for name in published}
    for name, lines in outputs.items():
        lab.submit(name, lines)

    rows = lab.rows()
    for name, (rank, bleu, chrf) in published.items():
        plain = rows[name]["plain"] or rows[name]
        assert (rows[name]["rank"], round(plain["bleu"], 2), round(plain["chrf"], 2)) == (rank, bleu, chrf)
        assert (rows[name]["bleu"], rows[name]["chrf"]) == pytest.approx((bleu, chrf), abs=0.011)
    files = [lab.file(name, lines) for name, lines in outputs.items()]
    scores, p_values = paired_bootstrap(lab.file("ref", references), "-i", *files)
    assert [rows[name]["bleu_ci"] for name in published] == [pytest.approx(each[1:], abs=0.005) for each in scores]
    assert [rows[name]["p_values"]["HY-HNMT"] for name in list(published)[1:]] == pytest.approx(p_values, abs=0.002)


def test_several_references_score_as_in_sacrebleu_even_where_one_has_gaps(lab):
    sources, first = lab.sentences(30)
    second = ["" if row % 4 == 0 else line for row, line in enumerate(lab.spoil(first, 0.5, 1))]
    output = lab.spoil(first, 0.4, 1)
    lab.test_set(sources, first, more=[second])
    lab.submit("mine", output)

    row, references = lab.rows()["mine"], [first, [line or None for line in second]]
    assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu(output, references).score)
    assert row["bleu"] > sacrebleu.corpus_bleu(output, [first]).score + 10
    assert row["chrf"] == pytest.approx(sacrebleu.corpus_chrf(output, references, word_order=2).score)
    assert row["ter"] == pytest.approx(sacrebleu.corpus_ter(output, references).score)
    assert "nrefs:var" in row["signature"]


def test_bleu_is_on_detokenised_text_against_references_that_no_filter_touched(lab):
    sources = ["Hello, world!", "Hello, world!", "OK", "Ten &amp; <b>more</b> of  them", "It was in 2020, we know."]
    references = [
        "Hei, maailma!",
        "Hei, maailma!",
        "OK",
        "Kymmenen &amp; <b>lisää</b>  niitä",
        "Se oli 1987, tiedämme.",
    ]
    output = ["Hei, maailma!", "Terve, maailma!", "OK", "Kymmenen & lisää niitä", "Se oli 2020, tiedämme."]
    lab.test_set(sources, references)
    lab.submit("mine", output)
    row = lab.rows()["mine"]
    assert (row["sentences"], row["plain"]) == (5, None)
    assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu(output, [references]).score)


@pytest.mark.parametrize(
    ("language", "reference", "output"),
    [
        ("uz", "O'zbek tog‘lari ma'noli va juda baland.", "Oʻzbek togʻlari maʼnoli va juda baland."),
        ("as", "তেওঁৰ পুত্র আজি ঘৰলৈ গ\u09dfা নাই৷", "তেওঁৰ পুত্ৰ আজি ঘৰলৈ গ\u09af\u09bcা নাই।"),
    ],
)
def test_spelling_is_unified_on_both_sides_and_the_plain_score_is_shown_too(lab, language, reference, output):
    direction = f"en-{language}"
    lab.test_set(["One.", "Two."], [reference, output], direction=direction)
    lab.submit("mine", [output, reference], direction=direction)
    row = lab.rows(direction=direction)["mine"]
    assert (row["bleu"], row["chrf"], row["ter"]) == (100, 100, 0)
    plain = sacrebleu.corpus_chrf([output, reference], [[reference, output]], word_order=2).score
    assert row["plain"]["chrf"] == pytest.approx(plain) and plain < 90
    assert f"rules for {language}" in row["spelling"]
    assert metrics.chrf([output], [reference], spelling.rules(lab.workspace, language)) == 100


@pytest.mark.parametrize(("language", "file"), [("uz", "uzn_Latn"), ("as", "asm_Beng")])
def test_a_perfect_translation_of_flores_in_our_spelling_scores_100(workspace, public_data, language, file):
    references = read_lines(public_data / "flores200" / f"{file}.devtest", language)[::4]
    rules = spelling.rules(workspace, language)
    scorer = metrics.Scorer([[line] for line in references], language, rules)
    unified, plain = map(scorer.totals, scorer.statistics(spelling.unify(references, rules)))
    assert (unified.bleu, unified.chrf, unified.ter) == (100, 100, 0)
    assert plain.bleu < 95


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("as", "Firefox খোলক আৰু বন্ধ কৰক।", "intl"),
        ("bn", "আমি ভাত খাই।", "intl"),
        ("qaa", "هل أنت بخير؟", "intl"),
        ("fi", "Hyvää päivää.", "13a"),
        ("uz", "Oʻzbek togʻ maʼno", "13a"),
        ("ru", "Добрый день.", "13a"),
        ("th", "สวัสดีครับ", "char"),
        ("zh", "你好。", "zh"),
    ],
)
def test_the_tokeniser_suits_the_script_and_downloads_nothing(language, text, expected):
    assert f"|tok:{expected}|" in str(metrics.Scorer([[text]], language, spelling.Rules()).signatures["bleu"])


@given(st.lists(st.floats(0, 0.1), min_size=25, max_size=25))
def test_systems_that_cannot_be_told_apart_always_share_a_rank(values):
    p_values = [values[start : start + 5] for start in range(0, 25, 5)]
    ranks = bootstrap.ranks(p_values)
    assert ranks == [ranks.index(rank) + 1 for rank in ranks]
    for above in range(5):
        for below in range(above + 1, 5):
            assert p_values[above][below] < 0.05 or ranks[above] == ranks[below]
