from lxml import etree, html

from tulkki.corpus.summary import Summary

PAIRS = [('"Stop," he said & left.', "”Seis”, hän sanoi & lähti."), ("Is 1 < 2?", "Onko 1 < 2?")]


def test_the_report_shows_drops_by_source_with_examples_as_text(desk):
    pair, markup = desk(), "<script>alert(1)</script> copy"
    pair.settle(f"sources: [{pair.text('a', [*PAIRS, (markup, markup)])}, {pair.text('b', PAIRS[:1])}]").build()
    assert [each.dropped for each in Summary.load(pair.folder).sources] == [{"untranslated": 1}, {"duplicate": 1}]
    page = html.parse(pair.folder / "report.html").getroot()
    assert markup in page.text_content()
    assert not page.xpath("//script | //link | //*[@src]")
    assert len(page.xpath("//svg")) == 2


def test_a_private_test_set_reaches_neither_report_nor_export(desk, tulkki, tmp_path):
    pair, secret = desk(), [("The secret sentence.", "Salainen lause.")]
    test = pair.text("test", secret, "private: true")
    pair.settle(f"sources: [{pair.text('a', PAIRS + secret * 2)}]\ntests: {{own: {test}}}")
    tulkki("export", "corpus", "en-fi", tmp_path / "out")
    assert not any("Salainen" in path.read_text() for path in (tmp_path / "out").iterdir())


def test_export_and_show_give_the_same_pairs_in_the_order_asked(desk, tulkki, tmp_path):
    desk().give(PAIRS, "licence: MIT").build()
    tulkki("export", "corpus", "fi-en", tmp_path)
    expected = [[b, a] for a, b in PAIRS]
    first, second, table = ((tmp_path / f"train.{suffix}").read_text().splitlines() for suffix in ("fi", "en", "tsv"))
    assert [list(each) for each in zip(first, second, strict=True)] == [row.split("\t") for row in table] == expected
    memory = etree.parse(tmp_path / "train.tmx")
    assert [unit.xpath("tuv/seg/text()") for unit in memory.iter("tu")] == expected
    assert memory.findtext("header/prop") == "MIT"
    assert (tmp_path / "test.own.tsv").exists()
    assert tulkki("show", "fi-en", "train").stdout.splitlines() == table
    assert "Did you mean own?" in tulkki("show", "fi-en", "test", "--name", "onw", fails=True).stderr


def test_sentences_that_become_private_leave_the_carved_sets_and_the_export(workspace, tulkki, toy_pairs, tmp_path):
    (workspace.root / "all.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in [("en", "qaa"), *toy_pairs(400)]))
    tulkki("add", "en-qaa", workspace.root / "all.tsv")
    secrets = [tulkki("show", "en-qaa", part).stdout.splitlines()[0] for part in ("dev", "test")]
    (workspace.root / "secret.tsv").write_text("\n".join(["en\tqaa", *secrets]))
    tulkki("add", "en-qaa", workspace.root / "secret.tsv", "--test", "own", "--private")
    assert "became private" in tulkki("export", "corpus", "en-qaa", tmp_path / "out", fails=True).stderr
    tulkki("build")
    tulkki("export", "corpus", "en-qaa", tmp_path / "out")
    exported = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert not [line for line in secrets if line.split("\t")[0] in exported]
