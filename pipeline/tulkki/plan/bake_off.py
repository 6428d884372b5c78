"""Several recipes and seeds on one direction, with equal budgets."""

from itertools import product

from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import recipes
from tulkki.plan import jobs, requests
from tulkki.plan.steps import When
from tulkki.progress import say
from tulkki.settings.systems import DEFAULT_RECIPE
from tulkki.workspace import Workspace


def bake_off(
    workspace: Workspace,
    direction: Direction,
    names: list[str],
    seeds: int,
    minutes: float | None,
    updates: int | None,
    parent: str | None,
) -> list[str]:
    """Returns the systems that failed: one does not stop the others."""
    names = list(dict.fromkeys(names or recipes.files(workspace)))
    for name in names:
        recipes.recipe(workspace, name)
    if minutes is None and updates is None:
        pairs = build(workspace, direction.pair).train_pairs
        updates = recipes.recipe(workspace, DEFAULT_RECIPE).choose(pairs).updates
    # With the budget in its name, an entrant never replaces a system that was trained for its own sake.
    label = f"{minutes:g}min" if minutes else f"{updates}updates"
    entrants = []
    for seed, recipe in product(range(1, seeds + 1), names):
        options = {"recipe": recipe, "seed": seed, "minutes": minutes, "updates": updates, "parent": parent}
        entrants.append(requests.register(workspace, [direction], None, label, **options))
    failures = []
    for number, system in enumerate(entrants, 1):
        say(f"{number} of {len(entrants)}: {system.id}")
        try:
            # Keeping the better of two models would flatter a seed, and mix corpus versions in one mean.
            jobs.train(workspace, system, When.AFRESH)
        except UserError as error:
            say(f"{system.id} failed. {error}")
            failures.append(system.id)
    return failures
