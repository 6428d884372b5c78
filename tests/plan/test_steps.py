import pytest

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan.steps import Build, Systems, Train, When, plan


def systems(workspace, **files):
    for code, entry in files.items():
        (workspace.corpora / f"en-{code}.yaml").write_text(
            f"sources: [{{path: a.tsv}}]\nsystems:\n  - {{name: a, direction: en-{code}, {entry}}}\n"
        )
    return Systems(workspace)


def steps(found, name):
    return plan(found, found.train(found.all[name], When.CHANGED))


def test_a_parent_comes_first_is_not_retrained_and_avoids_its_descendants_held_out_text(workspace):
    found = systems(workspace, de="seed: 1", fi="parent: en-de/a", et="parent: en-fi/a")
    planned = steps(found, "en-et/a")
    trainings = [(step.system.id, step.when, step.protect) for step in planned if isinstance(step, Train)]
    assert trainings == [
        ("en-de/a", When.MISSING, (Pair("en", "de"), Pair("en", "et"), Pair("en", "fi"))),
        ("en-fi/a", When.MISSING, (Pair("en", "et"), Pair("en", "fi"))),
        ("en-et/a", When.CHANGED, (Pair("en", "et"),)),
    ]
    for place, step in enumerate(planned):
        assert isinstance(step, Build) or step.system.direction.pair in [
            getattr(each, "pair", 0) for each in planned[:place]
        ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"de": "parent: en-fi/a", "fi": "parent: en-de/a"}, "in a circle"),
        ({"fi": "parent: en-fi/a"}, "in a circle"),
        ({"de": "seed: 1", "fi": "parent: en-de/b"}, "no YAML file lists"),
        ({"de": "recipe: bahdanau-gru", "fi": "parent: en-de/a"}, "cannot start from"),
        ({"de": "units: char", "fi": "parent: en-de/a"}, "cannot start from"),
        ({"fi": "teacher: a"}, "in a circle"),
        ({"fi": "back_translator: b}\n  - {name: b, direction: fi-en, back_translator: a"}, "in a circle"),
        ({"fi": "also: en-de", "de": "seed: 1"}, "both serve en-de"),
        ({"fi": "ensemble: b}\n  - {name: b, direction: en-fi, command: cat"}, "only trained systems"),
    ],
)
def test_an_impossible_family_is_refused(workspace, files, message):
    with pytest.raises(UserError, match=message):
        steps(systems(workspace, **files), "en-fi/a")


def test_one_pairs_broken_yaml_stops_no_other(workspace):
    (workspace.corpora / "notes.yaml").touch()
    _, training = steps(systems(workspace, de="sede: 1", fi="seed: 1"), "en-fi/a")
    assert training.protect == (Pair("en", "de"), Pair("en", "fi"))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("pivot: [en-de/a, et-fi/a]", "meet in one language"),
        ("pivot: en-de/a", "meet in one language"),
        ("command: cat, parent: en-de/a", "takes no `parent`"),
        ("back_translator: en-fi/b", "a system of fi-en"),
        ("also: [en-de, en-de]", "named twice"),
        ("rerank: true", "needs `ensemble`"),
        ("units: letters", "'bpe', 'unigram'"),
    ],
)
def test_settings_that_make_no_system_are_refused_with_their_line(workspace, entry, message):
    with pytest.raises(UserError, match=f"line 3.*{message}"):
        systems(workspace, fi=entry).of(Pair("en", "fi"))
