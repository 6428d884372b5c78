import csv
import io
import json
import re
from types import SimpleNamespace

import pytest
import sacrebleu
from lxml import html
from markdown_it import MarkdownIt

from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.leaderboard import board, exports, frozen, pages, site
from tulkki.leaderboard.moses import add_moses_bleu

HOSTILE = r"=1+1 <img src=x> *a* [b](c) | `d` \input{e} 50% $f_g^h & #i ~"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_link_is_relative_and_leads_somewhere(lab, news):
    lab.test_set(*lab.sentences(20), direction="en-et")
    parent = lab.train("big", {}, direction="en-et")
    lab.train("index", news.model(0.2), parent="en-et/big", parent_model=parent.model)
    frozen.freeze(lab.workspace, "paper", board.tables(lab.workspace))
    folder = lab.publish()
    reached = set()
    for page in folder.rglob("*.html"):
        for _, _, link, _ in html.parse(page).getroot().iterlinks():
            if not link.startswith(("#", "data:")):
                assert not re.match(r"/|\w+:", link)
                reached.add((page.parent / link.partition("#")[0]).resolve(strict=True))
    assert reached >= set(folder.rglob("*.html"))
    lineage = html.parse(folder / "en-fi/systems/index.html").xpath("//ol[@class='lineage']//a/@href")
    assert lineage == ["../../en-et/systems/big.html"]


def test_a_new_score_rewrites_only_its_own_direction(lab, news):
    lab.submit("there", news.references)
    lab.submit("back", news.sources, direction="fi-en")
    kept = (lab.publish() / "fi-en" / "index.html").stat().st_ino
    lab.submit("newcomer", news.references)
    folder = lab.publish()
    assert (folder / "fi-en" / "index.html").stat().st_ino == kept
    assert "newcomer" in (folder / "en-fi" / "index.html").read_text()
    assert [path.name for path in lab.workspace.root.glob("site*")] == ["site"]


def test_a_publication_that_fails_leaves_the_old_site_whole(lab, news, monkeypatch):
    lab.submit("first", news.references)
    before = contents(lab.publish())
    lab.submit("second", news.references)

    def full_disk(folder):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pages, "copy_static", full_disk)
    with pytest.raises(OSError, match="No space"):
        lab.publish()
    assert contents(lab.workspace.site) == before


def test_the_site_is_replaced_where_folders_cannot_be_swapped(lab, news, monkeypatch):
    assert "No scores yet" in (lab.publish() / "index.html").read_text()
    lab.submit("mine", news.references)
    monkeypatch.setattr(site, "ctypes", SimpleNamespace(CDLL=lambda name: object()))
    assert "mine" in (lab.publish() / "index.html").read_text()
    assert [path.name for path in lab.workspace.root.glob("site*")] == ["site"]


def test_a_folder_of_the_users_own_named_site_is_not_replaced(lab):
    lab.workspace.site.mkdir()
    (lab.workspace.site / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="did not publish"):
        lab.publish()
    assert contents(lab.workspace.site) == {"thesis.txt": b"mine"}


@pytest.mark.parametrize("when", ["before a build", "after a build", "while the YAML is broken"])
def test_a_private_test_sets_scores_are_published_and_its_sentences_are_not(lab, when):
    lab.test_set(["The password is swordfish today."], ["Salasana on miekkakala juuri nyt."])
    lab.submit("mine", ["Salasana on miekkakala juuri nyt."])
    frozen.freeze(lab.workspace, "paper", board.tables(lab.workspace))
    assert b"swordfish" in b"".join(contents(lab.publish()).values())

    pair = Pair("en", "fi")
    with lab.workspace.editing(pair) as document:
        document["tests"]["news"]["private"] = True
    if when == "after a build":
        build(lab.workspace, pair)
    if when == "while the YAML is broken":
        lab.workspace.pairs()[pair].write_text("tests: [")
    published = contents(lab.publish())
    assert not re.search(b"swordfish|miekkakala", b"".join(published.values()))
    assert b"100.00" in published["en-fi/index.html"]
    assert ("en-fi/corpus.html" in published) == (when == "after a build")


def test_history_keeps_replaced_scores_and_marks_changes_to_the_corpus(lab, news):
    lab.train("ours", news.model(0.5))
    before = lab.rows()["ours"]["bleu"]
    corpus = lab.test_set(*lab.sentences(20, seed=3), name="talk")
    lab.train("ours", news.model(0))
    page = html.parse(lab.publish() / "en-fi" / "history.html")
    (section,) = page.xpath("//section[starts-with(h2, 'news')]")
    assert section.xpath(".//tr[starts-with(th, 'ours')]/td[position() < 3]/text()") == [
        "100.00",
        f"+{100 - before:.2f}",
        f"{before:.2f}",
    ]
    assert len(section.xpath(".//line[@class='event']")) == 2
    assert page.xpath("//ol[@class='changes']/li")[0].text.strip() == corpus.change


def test_a_systems_page_shows_its_command_curves_lengths_and_attention(lab, news):
    curve = [{"updates": 100 * step, "seconds": step, "train_loss": 8 / step, "dev_loss": 9 / step} for step in (1, 2)]
    curve.append({"updates": 300, "seconds": 3, "train_loss": None, "dev_loss": float("nan")})
    attention = [{"source": ["▁a", "▁dog"], "target": ["▁koira"], "weights": [[0.25, 0.75]]}]
    long_ones_fail = {source: line if len(line.split()) < 11 else "öö" for source, line in news.model(0).items()}
    lab.train("ours", long_ones_fail, files={"curve.json": curve, "attention.json": attention})
    page = html.parse(lab.publish() / "en-fi" / "systems" / "ours.html")
    assert page.xpath("//pre/text()") == ["tulkki train en-fi --name ours"]
    assert page.xpath("//svg[@aria-label='Learning curves']/g[1]//title/text()") == [
        "9.00 after 100 updates",
        "4.50 after 200 updates",
    ]
    by_length = page.xpath("//svg[contains(@aria-label, 'length')]/g[1]//title/text()")
    assert (by_length[0].split()[0], by_length[-1].split()[0]) == ("100.00", "0.00")
    assert sum(int(note.split()[2]) for note in by_length) == 120
    assert page.xpath("//rect/@opacity") == ["0.33", "1.00"]


def test_a_frozen_board_does_not_change_with_later_scores(lab, news, tulkki):
    lab.submit("mine", lab.spoil(news.references, 0.3))
    bleu = lab.rows()["mine"]["bleu"]
    tulkki("freeze", "acl-2027")
    before = contents(lab.workspace.site / "frozen" / "acl-2027")
    lab.submit("mine", news.references)
    assert contents(lab.publish() / "frozen" / "acl-2027") == before
    assert json.loads(before["board.json"])[0]["bleu"] == bleu
    with pytest.raises(UserError, match="already frozen"):
        frozen.freeze(lab.workspace, "acl-2027", board.tables(lab.workspace))


def test_every_format_has_the_scores_and_the_signature(lab, news):
    lab.submit("mine", lab.spoil(news.references, 0.3))
    for seed in (1, 2):
        lab.train(f"ours-{seed}", news.model(0.5, seed), seed=seed, settings={})
    tables, row = board.tables(lab.workspace), lab.rows()["mine"]
    parsed = list(csv.DictReader(io.StringIO(exports.as_csv(tables))))
    assert [each["system"] for each in parsed] == ["mine", "ours-1", "ours-2", "copy"]
    assert (float(parsed[0]["bleu"]), parsed[0]["signature"]) == (round(row["bleu"], 4), row["signature"])
    assert [each["signature"] for each in parsed] == [row["signature"]] * 4
    for write in (exports.as_markdown, exports.as_latex):
        assert f"{row['bleu']:.2f}" in write(tables) and "tok:13a" in write(tables)


def test_markup_in_a_name_stays_text_in_every_export(lab, news):
    lab.train("my_system", news.model(0.3), parent=HOSTILE)
    tables = board.tables(lab.workspace)
    assert json.loads(exports.as_json(tables))[0]["parent"] == HOSTILE
    assert next(csv.DictReader(io.StringIO(exports.as_csv(tables))))["parent"] == f"'{HOSTILE}"
    rendered = html.fromstring(MarkdownIt().enable("table").render(exports.as_markdown(tables)))
    assert [cell.text for cell in rendered.xpath("//tbody/tr[1]/td")[1:3]] == ["my_system", HOSTILE]
    assert (
        r"my\_system & \raggedright =1+1 \textless{}img src=x\textgreater{} *a* [b](c) \textbar{} `d` "
        r"\textbackslash{}input\{e\} 50\% \$f\_g\textasciicircum{}h \& \#i \textasciitilde{} & "
    ) in exports.as_latex(tables)


def test_moses_bleu_is_on_moses_tokens_and_labelled(lab):
    lab.test_set(["We don't know it, he said."], ["Emme tiedä, hän sanoi."])
    lab.submit("mine", ["We don't know that, he said."], direction="fi-en")
    (standings,) = board.board(lab.workspace)
    add_moses_bleu(lab.workspace, standings)
    expected = sacrebleu.corpus_bleu(
        ["We don 't know that , he said ."], [["We don 't know it , he said ."]], tokenize="none"
    )
    row = exports.records(standings.tables)[0]
    assert row["moses_bleu"] == pytest.approx(expected.score)
    assert row["moses_bleu"] > row["bleu"] + 1
    assert "Moses-tokenised BLEU, only for comparing with older work" in exports.as_latex(standings.tables)


def test_export_table_chooses_the_format_by_the_files_name(lab, news, tulkki, tmp_path):
    lab.submit("mine", news.references)
    tulkki("export", "table", tmp_path / "table.tex", "en-fi")
    assert r"1 & mine (outside) & 100.00 & [100.00, 100.00] & 100.00 & 0.00 \\" in (tmp_path / "table.tex").read_text()
    assert ".tex" in tulkki("export", "table", tmp_path / "table.doc", fails=True).stderr
    assert "fi-en has no scores" in tulkki("export", "table", tmp_path / "table.md", "fi-en", fails=True).stderr


def test_a_teams_own_files_in_the_site_stay(lab, news):
    lab.train("ours", news.model(0.5))
    lab.publish()
    (lab.workspace.site / ".git").mkdir()
    for name in (".htaccess", ".git/HEAD"):
        (lab.workspace.site / name).write_text("ours")
    lab.publish()
    assert [(lab.workspace.site / name).read_text() for name in (".htaccess", ".git/HEAD")] == ["ours"] * 2


def test_export_outputs_leaves_out_a_private_set(lab, news, tulkki, tmp_path):
    sources, references = lab.sentences(30, seed=9)
    lab.test_set(sources, references, "secret", private=True)
    lab.submit("theirs", news.references)
    lab.submit("theirs", references, "secret")
    assert "secret is private" in tulkki("export", "outputs", "en-fi", tmp_path / "out").stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["news"]
    assert (tmp_path / "out/news/theirs.txt").read_text().splitlines() == news.references


def test_a_model_that_copying_beats_is_marked(lab, news):
    lab.train("good", news.model(0.1))
    lab.train("bad", news.model(1))
    marked = [row for row in exports.as_markdown(board.tables(lab.workspace)).splitlines() if "than copy)" in row]
    assert len(marked) == 1 and "| bad (" in marked[0]


def test_latex_wraps_names_only_where_the_table_is_wider_than_a_page(lab, news):
    lab.train("short", news.model(0.1))
    assert "p{" not in exports.as_latex(board.tables(lab.workspace)).split(r"\begin{tabular}")[1].splitlines()[0]
    lab.train("long-" * 15 + "name", news.model(0.2))
    assert "p{" in exports.as_latex(board.tables(lab.workspace)).split(r"\begin{tabular}")[1].splitlines()[0]
