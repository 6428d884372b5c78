"""Every recipe on Tatoeba fi-en with equal budgets, and the three GRU models on 1,100 en-as verses."""

import argparse

from study import Study, arguments, bleu, heading, line

from tulkki.models import recipes

GRU_PAIRS = 1100


def show(study: Study, direction: str) -> None:
    heading("Recipe", "BLEU", "chrF++", "Parameters", "Updates")
    for entry in study.table(direction).entries:
        if run := entry.run:
            line(
                f"`{run.recipe}`",
                bleu(entry),
                entry.mean["chrf"],
                f"{run.parameters / 1e6:.1f}M",
                run.updates,
            )


def bake_off(study: Study, direction: str, names: list[str], *options: str) -> None:
    study.tulkki("build")
    study.together([lambda name=name: study.tulkki("bake-off", direction, name, *options) for name in names])
    show(study, direction)


def every(given: argparse.Namespace) -> None:
    study = Study(given, "recipes")
    study.pair("fi")
    bake_off(study, "fi-en", list(recipes.files(None)), *([f"--updates={given.updates}"] if given.updates else []))


def grus(given: argparse.Namespace) -> None:
    study = Study(given, "grus")
    study.pair("as", study.public("as", "train")[:GRU_PAIRS])
    study.train({f"en-as/{name}": {"recipe": name} for name in ("gru-1", "bigru-2", "gru-2", "transformer")})
    show(study, "en-as")


if __name__ == "__main__":
    parts = {"every": every, "grus": grus}
    given = arguments(__doc__, list(parts))
    for name in given.only:
        parts[name](given)
