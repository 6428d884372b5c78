"""What a parent gains on 3,000 pairs, and the defaults beside fairseq's IWSLT recipe and Multi30k's published score."""

import argparse
import shutil

from sacrebleu import corpus_bleu
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from study import Study, arguments, bleu, gain, heading, line
from training_peer import IWSLT, Stock

from tulkki.corpus.build import build
from tulkki.corpus.keys import normalised_keys
from tulkki.languages import Direction
from tulkki.leaderboard.events import read_output
from tulkki.models.text import Text, training_text
from tulkki.models.vocabulary import Vocabulary
from tulkki.plan.selection import ranking

PAIRS = 3000
# Updates, which are under the defaults to save hours on a CPU.
PARENTS = {"es-en": 4000, "en-bn": 6000, "bn-en": 6000}
CHILDREN = [("fi-en", "es-en"), ("en-as", "en-bn"), ("as-en", "bn-en"), ("fi-en", "bn-en")]  # the last, across fields


def small(given: argparse.Namespace, name: str = "small") -> Study:
    study = Study(given, name)
    for code in ("fi", "as"):
        study.pair(code, study.public(code, "train")[:PAIRS], tests=("test", "flores"))
    for code in ("es", "bn"):
        study.pair(code)
    return study


def text(study: Study, direction: str) -> Text:
    parsed = Direction.parse(direction)
    return training_text(study.workspace, build(study.workspace, parsed.pair), parsed, [])


def transfer(given: argparse.Namespace) -> None:
    study = small(given)
    # Unlike a system's own `updates`, a recipe's still end when dev stops improving.
    (study.workspace.root / "recipes").mkdir(exist_ok=True)
    (study.workspace.root / "recipes" / "longer.yaml").write_text("extends: transformer\nscale: {updates: 1.5}\n")
    systems = {f"{parent}/parent": {"updates": updates} | study.large for parent, updates in PARENTS.items()}
    systems |= {"fi-en/alone": {}}
    systems |= {f"{child}/alone-longer": {"recipe": "longer"} for child, _ in CHILDREN}
    systems |= {f"{child}/from-{parent}": {"parent": f"{parent}/parent"} for child, parent in CHILDREN}
    study.train(systems)

    heading("Child", "Parent", "Its English in the parent", "Alone", "With the parent", "Gain", "FLORES: BLEU, chrF++")
    pairs = []
    for child, parent in CHILDREN:
        runs = ranking(study.workspace, Direction.parse(child))
        names = next(run.system for run in runs if run.system.startswith("alone")), f"from-{parent}"
        alone, helped = (study.entry(f"{child}/{name}") for name in names)
        flores = (study.entry(f"{child}/{name}", "flores").mean for name in names)
        ours, theirs = (normalised_keys(text(study, each).train["en"]) for each in (child, parent))
        pairs.append((helped, alone))
        shared = f"{ours.is_in(theirs.implode()).mean():.0%}"
        outside = " → ".join(f"{each['bleu']:.1f}, {each['chrf']:.1f}" for each in flores)
        line(child, parent, shared, bleu(alone), bleu(helped), gain(pairs[-1]), outside)
    line("Mean of the first three", "", "", "", "", gain(*pairs[:3]), "")
    heading("System", "Pairs", "Updates", "Minutes", "BLEU")
    for name in systems:
        run = (entry := study.entry(name)).run
        line(name, f"{run.train_pairs:,}", f"{run.updates:,}", run.train_seconds / 60, bleu(entry))


def stock(given: argparse.Namespace) -> None:
    study = small(given)
    study.train({"fi-en/alone": {}})
    ours, folder = study.entry("fi-en/alone"), study.workspace.root / "stock"
    shutil.rmtree(folder, ignore_errors=True)
    # This compares recipes and not speeds, so stock gets the faster arithmetic too.
    peer = Stock(folder, Vocabulary.load(ours.run.folder(study.workspace)), products="medium")
    peer.prepare(text(study, "fi-en"), [finnish for _, finnish in study.public("fi", "test")])
    done, logs = peer.fit(60, IWSLT)
    (folder / "output.txt").write_text("\n".join(peer.generate("checkpoint_best.pt", "test")[1]) + "\n")
    study.tulkki("submit", "fi-en", folder / "output.txt", "--test=test", "--name=iwslt")
    theirs, checks = study.entry("fi-en/iwslt"), [log for log in logs if "valid_bleu" in log]
    heading("Stock fairseq, IWSLT recipe", "Its updates", "Its minutes", "Tulkki alone", "Times the BLEU")
    ratio = f"{ours.mean['bleu'] / theirs.mean['bleu']:.2f}"
    line(bleu(theirs), checks[-1]["valid_num_updates"], done.seconds / 60, bleu(ours), ratio)
    print("\nStock's BLEU on dev:", ", ".join(log["valid_bleu"] for log in checks))


def multi30k(given: argparse.Namespace) -> None:
    study = Study(given, "multi30k")
    study.pair("de", tests=("test", "flores"))
    study.train({"en-de/transformer": {}})
    entry, flores = (study.entry("en-de/transformer", test) for test in ("test", "flores"))
    # As Multi30k's own scripts make the text on which the published scores are.
    normaliser, tokeniser = MosesPunctNormalizer("de"), MosesTokenizer("de")
    outputs = read_output(study.workspace.kept.root / entry.rows[0].score.outputs)
    sides = [
        [tokeniser.tokenize(normaliser.normalize(each.lower()), return_str=True) for each in side]
        for side in (outputs, [german for _, german in study.public("de", "test")])
    ]
    moses = corpus_bleu(
        sides[0], sides[1:], tokenize="none", smooth_method="none", force=True, use_effective_order=False
    )
    heading("Minutes", "Updates", "BLEU on lower-cased Moses tokens", "sacreBLEU", "FLORES: BLEU, chrF++")
    outside = "{bleu:.1f}, {chrf:.1f}".format(**flores.mean)
    line(entry.run.train_seconds / 60, f"{entry.run.updates:,}", f"{moses.score:.2f}", bleu(entry), outside)


if __name__ == "__main__":
    parts = {"transfer": transfer, "stock": stock, "multi30k": multi30k}
    given = arguments(__doc__, list(parts))
    for name in given.only:
        parts[name](given)
