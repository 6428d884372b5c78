"""What a multilingual model, back-translation, a pivot and a teacher gain, on Tatoeba."""

import argparse
import re
import shutil
import sys
import time

from study import Study, arguments, bleu, gain, heading, line
from transfer import small

from tulkki.languages import Pair
from tulkki.models.model import CTRANSLATE2

PAIRS, ACROSS = 5000, 1000
ALONE = {"updates": 2000}  # half the default, since the systems with more text get less of theirs


def multilingual(given: argparse.Namespace) -> None:
    study = small(given, "multilingual")
    methods = {
        "fi-en/alone": ALONE,
        "fi-en/multilingual": {"also": ["es-en"], **study.large},
    }
    study.train(methods)
    compare(study, list(methods))


def compare(study: Study, names: list[str]) -> None:
    heading("System", "Real pairs", "Synthetic pairs", "Updates", "BLEU", "chrF++", "Gain over the first")
    first = study.entry(names[0])
    for name in names:
        run = (entry := study.entry(name)).run
        sizes = (f"{each:,}" for each in (run.train_pairs, run.synthetic_pairs, run.updates))
        line(name, *sizes, bleu(entry), entry.mean["chrf"], gain((entry, first)) if name != names[0] else "")


def with_monolingual(given: argparse.Namespace) -> Study:
    """Some pairs, and each side of the rest by itself. No system reads both."""
    study = Study(given, "monolingual")
    rows = study.public("fi", "train")
    alone = [
        study.source("alone", (code,), [(row[at],) for row in rows[PAIRS:]]) for at, code in enumerate(("en", "fi"))
    ]
    study.pair("fi", rows[:PAIRS], monolingual=alone)
    return study


def back_translation(given: argparse.Namespace) -> None:
    study = with_monolingual(given)
    plain = {"back_translator": "alone", **study.large}
    methods = {
        "fi-en/alone": ALONE,
        "fi-en/back-translated": plain | {"round_trip": "alone"},
        "fi-en/unfiltered": plain,
    }
    study.train({"en-fi/alone": ALONE} | methods)
    compare(study, list(methods))


def three_languages(given: argparse.Namespace) -> Study:
    study = Study(given, "three")
    rows = {code: study.public(code, "train") for code in ("fi", "tr")}
    finnish, turkish = dict(rows["fi"]), dict(rows["tr"])
    held = set([english for english in finnish if english in turkish][:ACROSS])
    for code, pairs in rows.items():
        study.pair(code, [row for row in pairs if row[0] not in held])
    with study.workspace.editing(Pair("fi", "tr")) as document:
        across = [(finnish[english], turkish[english]) for english in sorted(held)]
        document["tests"] = {"test": study.source("across", ("fi", "tr"), across)}
    study.enter({"fi-en/leg": study.large, "en-tr/leg": study.large})
    study.enter({"fi-tr/pivot": {"pivot": ["fi-en/leg", "en-tr/leg"]}})
    return study


def pivot(given: argparse.Namespace) -> None:
    study = three_languages(given)
    many = {"fi-en/multilingual": {"also": ["en-fi", "tr-en", "en-tr"], **study.large}}
    study.train(many | {"fi-en/leg": study.large, "en-tr/leg": study.large})
    through_it = {"fi-tr/pivot-multilingual": {"pivot": ["fi-en/multilingual", "en-tr/multilingual"]}}
    study.train({"fi-tr/pivot": {"pivot": ["fi-en/leg", "en-tr/leg"]}} | through_it)
    table = study.table("fi-tr")
    heading("fi-tr", "BLEU", "chrF++", "In the wrong language", "Test sentences seen")
    for entry in table.entries:
        wrong = table.wrong_language(entry.rows[0])
        name = entry.name + (", zero-shot" if entry.rows[0].zero_shot else "")
        line(name, bleu(entry), entry.mean["chrf"], "" if wrong is None else f"{wrong:.0%}", entry.seen)


def student(given: argparse.Namespace) -> None:
    source, study = three_languages(given), with_monolingual(given)
    source.train({"fi-en/leg": source.large})
    teacher = study.workspace.root / "teacher"
    shutil.rmtree(teacher, ignore_errors=True)
    source.tulkki("export", "model", "fi-en", teacher, "--system=leg")
    snippet = re.findall(r"```python\n(.*?)```", (teacher / "README.md").read_text(), re.DOTALL)[0]
    (teacher / "run.py").write_text(f"import os\nos.chdir('teacher')\n{snippet}")
    pupil = {"recipe": "transformer-student", "teacher": "teacher", **study.large}
    outside = {"fi-en/teacher": {"command": [sys.executable, "teacher/run.py"]}}
    study.train(outside | {"fi-en/student": pupil, "fi-en/alone": ALONE})

    heading("System", "BLEU", "chrF++", "Parameters", "MB", "Sentences a second")
    sentences = "".join(f"{finnish}\n" for _, finnish in study.public("fi", "train")[:10_000])
    for name, home, system in (("teacher", source, "leg"), ("student", study, "student"), ("alone", study, "alone")):
        # Both are timed in Tulkki's own decoder.
        entry, run, started = study.entry(f"fi-en/{name}"), home.entry(f"fi-en/{system}").run, time.perf_counter()
        home.tulkki("translate", "fi-en", f"--system={system}", stdin=sentences)
        speed = 10_000 / (time.perf_counter() - started)
        size = (run.folder(home.workspace) / CTRANSLATE2 / "model.bin").stat().st_size / 1e6
        line(name, bleu(entry), entry.mean["chrf"], f"{run.parameters / 1e6:.1f}M", size, f"{speed:,.0f}")


if __name__ == "__main__":
    parts = {"multilingual": multilingual, "back-translation": back_translation, "pivot": pivot, "student": student}
    given = arguments(__doc__, list(parts))
    for name in given.only:
        parts[name](given)
