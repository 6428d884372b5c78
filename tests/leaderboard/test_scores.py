import json
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sacrebleu
from rich.text import Text
from typer.testing import CliRunner

from tulkki.cli import app
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard import board, submissions, terminal
from tulkki.leaderboard.events import Score, Submission
from tulkki.leaderboard.scores import score_direction

EN_FI = Direction("en", "fi")


def recorded(lab):
    return lab.workspace.record(EN_FI.pair).read(Score)


def test_a_score_knows_where_it_came_from(lab, news):
    run = lab.train("child", news.model(0.2), parent="en-et/big", seed=7)
    copy, child = recorded(lab)
    assert (child.corpus, child.recipe, child.parent, child.seed) == (run.corpus, "transformer", "en-et/big", 7)
    assert child.test_digest == build(lab.workspace, EN_FI.pair).tests["news"].digest
    assert copy.measures.bleu == pytest.approx(sacrebleu.corpus_bleu(news.sources, [news.references]).score)
    row = lab.rows()["child"]
    assert [row[name] for name in ("train_pairs", "train_seconds", "tokens_per_second")] == [3000, 480, 3500]
    assert row["over_baseline"]["bleu"] == pytest.approx(row["bleu"] - copy.measures.bleu)


def test_nothing_is_scored_twice_even_without_the_cache(lab, news):
    lab.train("ours", news.model(0.2))
    lab.submit("theirs", news.references)
    shutil.rmtree(lab.workspace.cache.root)
    score_direction(lab.workspace, EN_FI)
    assert [score.system for score in recorded(lab)] == ["copy", "ours", "theirs"]
    assert len(lab.translated) == 1


def test_two_scorers_at_once_record_each_score_once(lab, news):
    submissions.submit(lab.workspace, EN_FI, "news", [submissions.Output("theirs", news.references)])
    with ThreadPoolExecutor() as pool:
        list(pool.map(score_direction, [lab.workspace] * 2, [EN_FI] * 2))
    assert [score.system for score in recorded(lab)] == ["copy", "theirs"]


def test_a_test_set_that_is_added_later_is_scored_for_every_system_in_a_table_of_its_own(lab, news):
    sources, references = lab.sentences(20, seed=5)
    lab.train("news-only", news.model(0))
    lab.train("talk-only", dict(zip(sources, references, strict=True)))
    lab.test_set(sources, references, name="talk")
    score_direction(lab.workspace, EN_FI)
    assert [(name, row["bleu"]) for name, row in lab.rows("news").items() if row["rank"] == 1] == [("news-only", 100)]
    assert [(name, row["bleu"]) for name, row in lab.rows("talk").items() if row["rank"] == 1] == [("talk-only", 100)]
    assert [row["stale"] for row in lab.rows("talk").values()] == [False] * 3


def test_a_model_that_cannot_be_used_is_named_and_holds_up_no_other(lab, news, monkeypatch):
    broken = lab.train("broken", {})
    lab.train("sound", news.model(0))
    lab.test_set(*lab.sentences(20, seed=5), name="talk")

    def translate(workspace, run, lines):
        if run.model == broken.model:
            raise UserError("It is damaged.")
        return lines

    monkeypatch.setattr(sys.modules["tulkki.models.serving"], "translations", translate)
    result = CliRunner().invoke(app, ["-C", str(lab.workspace.root), "publish"])
    assert str(result.exception) == "en-fi/broken is not scored. It is damaged."
    assert set(lab.rows("talk")) == {"sound", "copy"}
    assert "talk" in (lab.workspace.site / "index.html").read_text()


def test_two_versions_of_a_test_set_are_never_ranked_in_one_table(lab, news):
    lab.train("ours", news.model(0.2))
    lab.submit("theirs", news.references)
    lab.test_set(news.sources[:100], news.references[:100])
    assert lab.rows() == {}
    score_direction(lab.workspace, EN_FI)
    (table,) = board.tables(lab.workspace)
    assert [entry.name for entry in table.entries] == ["ours", "copy"]
    assert (table.sentences, table.outdated) == (100, ["theirs"])


def test_mended_references_rescore_every_output_without_translating_again(lab, news):
    lab.train("ours", news.model(0.2))
    lab.submit("theirs", mended := lab.spoil(news.references, 0.1))
    lab.test_set(news.sources, mended)
    score_direction(lab.workspace, EN_FI)
    assert lab.rows()["theirs"]["bleu"] == 100
    assert set(lab.rows()) == {"theirs", "ours", "copy"}
    assert len(lab.translated) == 1


def test_a_new_spelling_rule_rescores_outside_systems_too(lab, news):
    lab.submit("theirs", [line.replace("v", "w") for line in news.references])
    before = lab.rows()["theirs"]["bleu"]
    (lab.workspace.root / "spelling").mkdir()
    (lab.workspace.root / "spelling" / "fi.yaml").write_text("replace: [{find: w, write: v}]")
    score_direction(lab.workspace, EN_FI)
    row = lab.rows()["theirs"]
    assert (row["bleu"], row["plain"]["bleu"]) == (100, before)


@pytest.mark.parametrize("language", ["en", "fi"])
def test_test_sentences_that_the_parent_saw_are_counted_shown_and_unranked(lab, news, language, capsys):
    leaked = (news.sources if language == "en" else news.references)[:30]
    model = news.model(0.4) | dict(zip(news.sources[:30], news.references, strict=False))
    lab.train("child", model, parent="en-et/big", seen=[(language, line.upper().replace(".", "!")) for line in leaked])
    lab.train("honest", news.model(0.4), seen=[("et", line) for line in leaked])

    rows = lab.rows()
    assert [(name, row["rank"], row["overlap"]) for name, row in rows.items()] == [
        ("honest", 1, 0),
        ("copy", 2, 0),
        ("child", None, 30),
    ]
    rest = sacrebleu.corpus_bleu(list(model.values())[30:], [news.references[30:]]).score
    assert rows["child"]["unseen"]["bleu"] == pytest.approx(rest)
    terminal.show(lab.workspace)
    assert "child is not ranked: it saw 30 of the test sentences" in capsys.readouterr().out
    assert "saw 30" in (lab.publish() / "en-fi" / "index.html").read_text()


def test_an_overlap_that_earns_next_to_nothing_is_shown_but_keeps_the_rank(lab, news):
    lab.train("ours", news.model(0.4), seen=[("en", min(news.sources, key=len))])
    assert (lab.rows()["ours"]["rank"], lab.rows()["ours"]["overlap"]) == (1, 1)


def test_seeds_of_one_system_show_as_a_mean_and_a_spread(lab, news):
    for seed in (1, 2, 3):
        lab.test_set(*lab.sentences(5, seed), name=f"later-{seed}")
        lab.train(f"ours-{seed}", news.model(0.3, seed), seed=seed, settings={"layers": 3})
    lab.train("deeper", news.model(0.6), seed=4, settings={"layers": 6})
    rows = lab.rows()
    each = [rows[f"ours-{seed}"]["bleu"] for seed in (1, 2, 3)]
    seeds = rows["ours-2"]["seeds"]
    assert (seeds["bleu"], seeds["sd"]["bleu"]) == pytest.approx((statistics.mean(each), statistics.stdev(each)))
    assert [row["rank"] for row in rows.values()] == [1, 1, 1, 2, 3]
    assert rows["deeper"]["seeds"] is None


def test_transfer_is_measured_against_the_best_of_the_same_recipe_without_a_parent(lab, news):
    lab.train("weak", news.model(0.7))
    lab.train("alone", news.model(0.4))
    lab.train("rnn", news.model(0.3), recipe="gru")
    lab.train("child", news.model(0.2), parent="en-et/big")
    rows = lab.rows()
    gain = rows["child"]["over_no_parent"]
    assert (gain["over"], gain["bleu"]) == ("alone", pytest.approx(rows["child"]["bleu"] - rows["alone"]["bleu"]))
    assert rows["alone"]["over_no_parent"] is None


def test_identical_outputs_share_a_rank(lab, news):
    for name in ("one", "two"):
        lab.submit(name, lab.spoil(news.references, 0.3))
    assert [row["rank"] for row in lab.rows().values()] == [1, 1, 3]


def test_small_and_tokenised_test_sets_and_stale_models_are_marked(lab, capsys):
    sources, references = ([line.replace(".", " .") for line in side] for side in lab.sentences(60))
    lab.test_set(sources, references)
    lab.train("old", {}, corpus="earlier")
    lab.train("new", {})
    assert {name: row["stale"] for name, row in lab.rows().items()} == {"old": True, "new": False, "copy": False}
    terminal.show(lab.workspace)
    assert "en-fi on news: 60 sentences, small test set, tokenised" in capsys.readouterr().out


def test_the_other_direction_is_scored_against_the_other_side(lab, news):
    lab.submit("back", news.sources, direction="fi-en")
    assert lab.rows(direction="fi-en")["back"]["bleu"] == 100
    assert lab.rows() == {}


def test_empty_output_and_a_test_set_of_one_sentence_are_scored_and_published(lab):
    lab.test_set(["Hello there."], ["Hei vaan."])
    lab.submit("silent", [""])
    row = lab.rows()["silent"]
    assert (row["bleu"], row["bleu_ci"], row["chrf"], row["ter"]) == (0, [0, 0], 0, 100)
    assert (lab.publish() / "en-fi" / "systems" / "silent.html").is_file()


@pytest.mark.parametrize("count", [119, 121])
def test_output_of_another_length_is_refused(lab, news, count):
    with pytest.raises(UserError, match=f"has {count} lines and the test set news has 120"):
        lab.submit("short", (news.references * 2)[:count])
    assert recorded(lab) == []


def test_blank_lines_after_the_last_translation_are_dropped_unless_they_hide_a_missing_one(lab, news):
    lab.submit("padded", [*news.references, "", " "])
    assert lab.rows()["padded"]["bleu"] == 100
    with pytest.raises(UserError, match="has 121 lines"):
        lab.submit("shifted", [*news.references[1:], "", ""])


@pytest.mark.parametrize(
    ("name", "message"), [("copy", "of its own"), ("ours", "of its own"), ("<b>", "cannot be"), ("../up", "cannot be")]
)
def test_a_submission_cannot_take_a_name_that_is_ours_or_unsafe(lab, news, name, message):
    lab.train("ours", {})
    with pytest.raises(UserError, match=message):
        submissions.read_outputs(lab.workspace, EN_FI, [lab.file("out", news.references)], name, None)


@pytest.mark.parametrize(
    ("other", "name", "message"),
    [
        ("short.txt", None, "short.txt has 119 lines"),
        ("one.fi", None, "would both be one"),
        ("my output.txt", None, "my output.txt needs a --name"),
        ("two.txt", "both", "names one system"),
    ],
)
def test_of_several_files_none_is_kept_when_one_is_refused(lab, news, other, name, message):
    paths = [lab.file("one.txt", news.references), lab.file(other, news.references[1:])]
    with pytest.raises(UserError, match=message):
        submissions.submit(
            lab.workspace, EN_FI, None, submissions.read_outputs(lab.workspace, EN_FI, paths, name, None)
        )
    assert lab.workspace.record(EN_FI.pair).read(Submission) == []


@pytest.mark.parametrize(("old", "new"), [(".", " ."), ("oi", "o@@ i"), (" ", " ▁")])
def test_an_output_that_is_left_in_tokens_or_pieces_gets_a_warning(lab, news, capsys, old, new):
    lab.submit("whole", news.references)
    assert "tokenised" not in capsys.readouterr().err
    lab.submit("pieces", [line.replace(old, new) for line in news.references])
    assert "looks tokenised" in capsys.readouterr().err


def test_a_mistyped_test_set_gets_a_suggestion(lab, news):
    with pytest.raises(UserError, match="Did you mean news"):
        lab.submit("mine", news.references, test="newz")


def test_submit_builds_what_it_needs_and_reads_plain_text_sgml_and_xml(lab, tulkki):
    references = ["Tom & Mari ovat kotona nyt.", "Koira näkee vanhan talon."]
    tsv = lab.file("test.tsv", [f"Tom & Mary are at home now.\t{references[0]}", f"The dog sees it.\t{references[1]}"])
    tulkki("add", "en-fi", tsv, "--test", "news")
    segments = "\n".join(f'<seg id="{number}">{line}</seg>' for number, line in enumerate(references, 1))
    sgml = f'<tstset trglang="fi" setid="t" srclang="any">\n<doc sysid="x" docid="1">\n{segments}\n</doc>\n</tstset>'
    source = '<src lang="en"><p><seg id="1">One</seg><seg id="2">Two</seg></p></src>'
    hypothesis = f'<hyp system="x" language="fi"><p>{segments.replace("&", "&amp;")}</p></hyp>'
    xml = f'<?xml version="1.0"?><dataset id="t"><doc id="1" origlang="en">{source}{hypothesis}</doc></dataset>'
    shown = tulkki("submit", "en-fi", lab.file("out.sgm", [sgml]), "--test", "news", "--name", "sgml").stdout
    assert "100.00" in shown and "site/index.html" in shown
    tulkki("submit", "en-fi", lab.file("plain.txt", references), lab.file("xml.xml", [xml]))
    rows = json.loads(tulkki("leaderboard", "--json").stdout)
    assert [row["system"] for row in rows if row["bleu"] == 100] == ["plain", "sgml", "xml"]


def test_a_narrow_terminal_loses_spare_columns_and_a_pipe_loses_none(lab, news, capsys, monkeypatch):
    lab.train("a-transformer-with-a-parent", news.model(0.2))
    monkeypatch.setenv("COLUMNS", "80")
    terminal.show(lab.workspace)
    assert capsys.readouterr().out.splitlines()[3].split()[-4:] == ["3,000", "8", "min", "6.5M"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    terminal.show(lab.workspace)
    header, rule, *_ = Text.from_ansi(capsys.readouterr().out).plain.splitlines()[1:]
    assert header.split() == ["#", "System", "BLEU", "95%", "chrF++", "TER", "Notes"] and len(rule) <= 80


def test_the_board_prints_where_the_terminal_has_only_ascii(lab, news, tulkki, monkeypatch):
    lab.submit("mine", news.references)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "-----\n1  mine" in tulkki("leaderboard").stdout


def test_an_empty_board_is_no_error(tulkki):
    assert "No scores yet" in tulkki("leaderboard").stdout
    assert json.loads(tulkki("leaderboard", "--json").stdout) == []


def test_showing_the_board_loads_no_heavy_library(lab, news):
    lab.submit("mine", news.references)
    command = [sys.executable, "-X", "importtime", "-m", "tulkki", "-C", lab.workspace.root, "leaderboard"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"polars", "sacrebleu", "jinja2"} & {line.split()[-1] for line in imports.splitlines()}
