import gzip
import io
import json

import pytest

from tulkki.corpus import adding, clean, export, versions
from tulkki.corpus.monolingual import sentences
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair

PAIR = Pair("en", "fi")
ENGLISH = ["The dog sleeps, and so do I.", '"Stop," she said.', "We have no milk today"]
FINNISH = ["Koira nukkuu, ja niin minäkin.", '"Seis", hän sanoi.', "Meillä ei ole tänään maitoa"]
SPANISH = ["El perro duerme, y yo también.", "«Para», dijo ella.", "Hoy no tenemos leche"]


def lines(*columns):
    return "".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def tmx(code, others):
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="{}"><seg>{}</seg></tuv></tu>'
    return f"<tmx><body>{''.join(unit.format(a, code, b) for a, b in zip(ENGLISH, others, strict=True))}</body></tmx>"


def shown(desk, part):
    out = io.BytesIO()
    export.show(desk.workspace, desk.corpus, Direction("en", "fi"), part, None, out)
    return [line.split("\t") for line in out.getvalue().decode().splitlines()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("news.txt", "\n\n".join(ENGLISH)),
        ("news.txt.gz", lines(ENGLISH)),
        ("leipzig.txt", lines([1, 2, 3], ENGLISH)),
        ("one.tsv", lines(ENGLISH)),
        ("one.csv", 'text\n"The dog sleeps, and so do I."\n"""Stop,"" she said."\nWe have no milk today\n'),
        ("ids.tsv", lines(["id", 1, 2, 3], ["sentence", *ENGLISH])),
        ("pairs.tsv", lines(FINNISH, ENGLISH)),
        ("other.tsv", lines(["Spanish", *SPANISH], ["English", *ENGLISH])),
        ("news.jsonl", "\n".join(json.dumps({"url": f"a/{n}", "text": each}) for n, each in enumerate(ENGLISH))),
        ("own.tmx", tmx("fi", FINNISH)),
        ("other.tmx", tmx("es", SPANISH)),
    ],
)
def test_one_language_is_read_from_any_format(workspace, tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    (added,) = adding.add(workspace, PAIR, [str(tmp_path / name)], monolingual="eng")
    assert (added.pairs, added.examples) == (3, [{"en": each} for each in ENGLISH])
    assert [each.language for each in workspace.pair_file(PAIR).monolingual] == ["en"]


def test_a_folder_gives_only_the_files_of_the_language(workspace, tmp_path):
    (tmp_path / "text").mkdir()
    for name, text in {"a.en": ENGLISH, "a.fi": FINNISH, "a.es": SPANISH, "README": ["Read me."]}.items():
        (tmp_path / "text" / name).write_text(lines(text))
    (added,) = adding.add(workspace, PAIR, [str(tmp_path / "text")], monolingual="fi")
    assert (added.pairs, added.examples) == (3, [{"fi": each} for each in FINNISH])
    with pytest.raises(UserError, match="given as es, which is not in en-fi"):
        adding.add(workspace, PAIR, [str(tmp_path / "text")], monolingual="es")


def test_monolingual_text_is_cleaned_and_changes_no_pair(desk, invented):
    pairs, fresh = invented(400), invented(60, seed=1)
    desk = desk().give(pairs, carve=True).build()
    before, dev, test = desk.corpus, desk.rows("dev"), desk.rows("tests/carved")
    assert sentences(desk.folder, "en").is_empty()
    good = [first for first, _ in fresh]
    bad = {
        good[0].upper(): "duplicate",
        desk.rows("train")[0][0].lower(): "in a training pair",
        dev[0][0].rstrip(".") + "!": "held out: dev",
        test[0][0]: "held out: test carved",
        "12345": "no words",
        "bode " * 5 + "fego": "repetition",
        "Это совсем другой язык.": "wrong script: Cyrillic",
    }
    (desk.workspace.root / "news.txt").write_text(lines([f" {good[0]}\u200b", *good[1:], *bad]))
    (desk.workspace.root / "mislabelled.txt").write_text(lines([second for _, second in fresh]))
    for name in ("news.txt", "mislabelled.txt"):
        adding.add(desk.workspace, PAIR, [str(desk.workspace.root / name)], monolingual="en", licence="CC0-1.0")
    assert "news.txt (monolingual en) added" in versions.staleness(desk.workspace, PAIR)

    after = desk.build().corpus
    assert sentences(desk.folder, "en").to_list() == good
    assert shown(desk, "monolingual") == [["en", each] for each in good]
    assert (after.monolingual, after.monolingual_licences, after.licences) == ({"en": 60}, ["CC0-1.0"], [])
    assert (after.training, after.tests, desk.rows("dev")) == (before.training, before.tests, dev)
    rejected = {row[0]: row[2:] for row in shown(desk, "rejected")}
    for number, (line, reason) in enumerate(bad.items(), 61):
        assert rejected[line] == [f"monolingual, {reason}", f"news.txt:{number}"]
    assert rejected[fresh[0][1]][0] == "monolingual, wrong language: Finnish"
    assert versions.staleness(desk.workspace, PAIR) is None


def test_a_pair_may_have_only_monolingual_text_and_its_report_keeps_a_private_set_secret(desk):
    desk = desk()
    (desk.workspace.root / "news.txt").write_text(lines([*ENGLISH, "A secret sentence.", "A SECRET SENTENCE"]))
    test = desk.text("test", [("A secret sentence.", "Salainen lause.")], "private: true")
    desk.settle(f"monolingual: [{{path: news.txt, language: en, max_pairs: 2}}]\ntests: {{own: {test}}}").build()
    assert desk.corpus.monolingual == {"en": 2}
    assert "secret" not in (desk.folder / "report.html").read_text().lower()


def test_tags_and_licences_are_edited_without_cleaning_again(desk, invented, monkeypatch):
    desk = desk().give(invented(60), "licence: MIT").build()
    before = desk.corpus
    monkeypatch.delattr(clean, "prepare")
    desk.give(invented(60), "licence: MIT, tags: formal")
    assert desk.workspace.pair_file(PAIR).sources[0].tags == ("formal",)
    assert versions.staleness(desk.workspace, PAIR) is None
    after = desk.give(invented(60), "licence: CC0-1.0").build().corpus
    assert (after.licences, after.training, after.language_model) == (
        ["CC0-1.0"],
        before.training,
        before.language_model,
    )
    assert after.version != before.version
