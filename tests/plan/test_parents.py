import gzip
import random

import pytest

from tulkki.corpus.build import latest
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.text import training_text
from tulkki.plan.parents import closest
from tulkki.plan.requests import register


def test_auto_takes_the_larger_corpus_that_is_most_like_the_childs_and_says_why(workspace, add_toy, capsys):
    add_toy(workspace, "qaa", 60)
    add_toy(workspace, "qab", 300, seed=1, vowels="eyäö")
    add_toy(workspace, "qac", 200, seed=2, vowels="aoue")
    add_toy(workspace, "qad", 40, seed=3)
    assert register(workspace, [Direction("qaa", "en")], None, parent="auto").parent == "qac-en/transformer"
    said = capsys.readouterr().err
    assert "qac-en is the parent" in said
    assert "qab-en:" in said
    with pytest.raises(UserError, match="No larger corpus"):
        register(workspace, [Direction("qab", "en")], None, parent="auto")


def test_a_system_adapts_to_one_source_from_the_model_of_the_whole_corpus(workspace, add_toy, toy_pairs):
    add_toy(workspace, count=100)
    notes, direction = toy_pairs(30, seed=5), Direction("en", "qaa")
    (workspace.data / "notes.tsv").write_text("".join(f"{first}\t{second}\n" for first, second in notes))
    with workspace.editing(direction.pair) as document:
        document["sources"].append({"path": "data/notes.tsv"})
    first, again = (register(workspace, [direction], None, parent="en-qaa", only=["notes.tsv"]) for _ in range(2))
    assert first == again
    assert first.parent == "en-qaa/transformer"
    text = training_text(workspace, latest(workspace, Pair("en", "qaa")), direction, [], first.only)
    assert set(text.train["en"]) <= {english for english, _ in notes}
    assert len(text.train) > 25


def test_auto_prefers_tatoebas_spanish_to_its_turkish_for_finnish(workspace, public_data):
    for code, count in (("fi", 3000), ("es", None), ("tr", None)):
        lines = gzip.decompress((public_data / f"tatoeba/en-{code}.train.tsv.gz").read_bytes()).splitlines(True)
        workspace.data.mkdir(exist_ok=True)
        (workspace.data / f"{code}.tsv").write_bytes(b"".join(random.Random(0).sample(lines, count or len(lines))))
        (workspace.corpora / f"en-{code}.yaml").write_text(f"sources: [{{path: data/{code}.tsv}}]\n")
    assert closest(workspace, Direction("fi", "en")) == Direction("es", "en")
