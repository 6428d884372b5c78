import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import ngrams, search
from tulkki.models.rerank import Reranker
from tulkki.models.search import Batch, Found, Settings
from tulkki.models.vocabulary import Vocabulary, cut
from tulkki.plan import gc, pins, retraining
from tulkki.plan.selection import chosen

DIRECTION = Direction("en", "qaa")


@pytest.fixture
def folder(trained):
    return chosen(trained[0], DIRECTION, None).folder(trained[0])


def test_an_n_best_list_is_ordered_and_starts_with_the_plain_translation(trained, run_tulkki):
    (first, _), (second, _) = trained[1][:2]
    text = f"{first}\n\n{first} {second}\n"
    rows = [
        row.split("\t")
        for row in run_tulkki(trained[0], "translate", "en-qaa", "--n-best=3", stdin=text).stdout.splitlines()
    ]
    assert [row[0] for row in rows] == list("1112333")
    assert [rows[at][2] for at in (0, 3, 4)] == run_tulkki(
        trained[0], "translate", "en-qaa", stdin=text
    ).stdout.splitlines()
    for found in (rows[:3], rows[4:]):
        assert found == sorted(found, key=lambda row: -float(row[1]))


def test_both_decoders_give_a_translation_the_same_probability(trained, folder):
    sources = cut(Vocabulary.load(folder).source, [source for source, _ in trained[1][:4]])
    found = []
    for folders in ([folder], [folder, folder]):
        with search.searching(folders, Settings(4, 2, attention=True, unknown=False)) as find:
            found.append([best for best, _ in find([Batch(sources, 30)])])
    for fast, plain in zip(*found, strict=True):
        assert fast.pieces == plain.pieces
        assert fast.log_probability == pytest.approx(plain.log_probability, rel=0.03)
        assert len(fast.attention) == len(plain.attention) == len(fast.pieces)


@given(
    st.lists(st.lists(st.integers(2, 6), min_size=1, max_size=8), min_size=1, max_size=12),
    st.lists(st.integers(2, 6), min_size=1, max_size=4),
)
def test_the_language_models_probabilities_sum_to_one_after_any_words(text, context):
    tables = ngrams.train([[token - 1 for token in each] for each in text], pieces=6)
    context = [token - 1 for token in context]
    before, *after = ngrams.log_probabilities(tables, [context, *([*context, token] for token in range(1, 7))])
    assert np.exp(np.array(after) - before).sum() == pytest.approx(1, abs=1e-4)


def test_the_rerankers_score_is_gnmts_with_a_language_model(folder):
    vocabulary = Vocabulary.load(folder)
    learned = Reranker.learn(vocabulary, ["So red dog."])
    reranker = Reranker(vocabulary, learned.language_model, (0.6, 0.2, 0.1))
    features = reranker.features([Found(["▁red", "▁dog"], -3.0, [[0.9, 0.1], [0.6, 0.4]])])
    fluency = features[0, 1]
    assert reranker.scores(features)[0] == pytest.approx((-3 + 0.1 * fluency) / (8 / 6) ** 0.6 + 0.2 * math.log(0.5))


def test_the_reranker_learns_on_dev_to_trust_the_language_model_over_a_wrong_model(trained, folder):
    vocabulary, references = Vocabulary.load(folder), [target for _, target in trained[1]]
    lists = [[Found(pieces[::-1], -1.0, []), Found(pieces, -2.0, [])] for pieces in cut(vocabulary.target, references)]
    plain = Reranker.learn(vocabulary, references)
    for reranker, choice in ((plain, 0), (plain.tuned(lists, references), 1)):
        assert {int(reranker.scores(reranker.features(each)).argmax()) for each in lists} == {choice}


def test_a_reranked_ensemble_is_a_system_that_follows_its_members_and_keeps_their_files(
    copy, trained, train, share_right
):
    first = train(copy, "en-qaa", seed=2, updates=200)
    run = train(copy, "en-qaa", "both", ensemble=["transformer", first.system], rerank=True)
    assert share_right(copy, run, trained[1]) > 0.7
    assert not retraining.waiting(copy)
    train(copy, "en-qaa", seed=2, updates=300)
    assert [each.name for each in retraining.waiting(copy)] == ["both"]
    pins.pin(copy, DIRECTION, "both", None)
    gc.collect(copy, keep=0)
    assert first.folder(copy).is_dir()
    train(copy, "en-qaa", "letters", units="char", updates=1)
    with pytest.raises(UserError, match="do not share their pieces"):
        train(copy, "en-qaa", ensemble=["transformer", "letters"])
