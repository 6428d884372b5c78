import pytest

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan.steps import Build, Systems, Train, When, plan


def systems(workspace, **files):
    for code, entry in files.items():
        (workspace.corpora / f"en-{code}.yaml").write_text(
            f"systems:\n  - {{name: a, direction: en-{code}, {entry}}}\n"
        )
    return Systems(workspace)


def steps(found, name):
    return plan(found, found.train(found.all[name], When.CHANGED))


def test_a_parent_comes_first_is_not_retrained_and_avoids_its_descendants_held_out_text(workspace):
    found = systems(workspace, de="seed: 1", fi="parent: en-de/a", et="parent: en-fi/a")
    planned = steps(found, "en-et/a")
    trainings = [(step.system.id, step.when, step.protect) for step in planned if isinstance(step, Train)]
    assert trainings == [
        ("en-de/a", When.MISSING, (Pair("en", "et"), Pair("en", "fi"))),
        ("en-fi/a", When.MISSING, (Pair("en", "et"),)),
        ("en-et/a", When.CHANGED, ()),
    ]
    for place, step in enumerate(planned):
        assert isinstance(step, Build) or step.system.direction.pair in [
            getattr(each, "pair", 0) for each in planned[:place]
        ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"de": "parent: en-fi/a", "fi": "parent: en-de/a"}, "each other's parents"),
        ({"fi": "parent: en-fi/a"}, "each other's parents"),
        ({"de": "seed: 1", "fi": "parent: en-de/b"}, "no YAML file lists"),
        ({"de": "recipe: bahdanau-gru", "fi": "parent: en-de/a"}, "cannot start from"),
    ],
)
def test_an_impossible_family_is_refused(workspace, files, message):
    with pytest.raises(UserError, match=message):
        steps(systems(workspace, **files), "en-fi/a")


def test_one_pairs_broken_yaml_stops_no_other(workspace):
    (workspace.corpora / "notes.yaml").touch()
    _, training = steps(systems(workspace, de="sede: 1", fi="seed: 1"), "en-fi/a")
    assert training.protect == (Pair("en", "de"),)
