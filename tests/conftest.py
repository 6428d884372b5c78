import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tulkki.workspace import Workspace

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "workspace")


@pytest.fixture(scope="session")
def run_tulkki():
    """Runs the real command in a workspace, and checks that it ends as expected, without a traceback."""

    def run(workspace, *arguments, stdin="", fails=False):
        command = [sys.executable, "-m", "tulkki", "-C", str(workspace.root), *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture
def tulkki(workspace, run_tulkki):
    return lambda *arguments, **options: run_tulkki(workspace, *arguments, **options)


@pytest.fixture(scope="session")
def public_data():
    """Public corpora that are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def toy_pairs():
    """Seeded pairs of English and a made-up language, which spells each word its own way and swaps the first two."""
    english = [
        "red",
        "blue",
        "green",
        "small",
        "old",
        "new",
        "dog",
        "cat",
        "bird",
        "horse",
        "child",
        "woman",
        "sees",
        "takes",
        "finds",
        "likes",
        "near",
        "under",
    ]

    def make(count, seed=0, letters="kmnpstvl", vowels="aoui"):
        syllables = [letter + vowel for vowel in vowels for letter in letters]
        words = {word: syllables[number] + syllables[-1 - number] + letters[2] for number, word in enumerate(english)}
        chance, pairs = random.Random(seed), {}
        while len(pairs) < count:
            sentence = chance.sample(english, chance.randint(4, 8))
            translated = [words[word] for word in (sentence[1], sentence[0], *sentence[2:])]
            pairs[f"So {' '.join(sentence)}."] = f"{syllables[20].title()} {' '.join(translated)}."
        return list(pairs.items())

    return make


@pytest.fixture(scope="session")
def add_toy(toy_pairs):
    """Registers made-up training, dev and test text for English and a language, and returns the test pairs."""

    def add(workspace, code="qaa", count=400, **language):
        pairs = toy_pairs(count + 60, **language)
        entries = {}
        for name, part in {"dev": pairs[:30], "test": pairs[30:60], "train": pairs[60:]}.items():
            path = workspace.data / f"{code}-{name}.tsv"
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(f"{first}\t{second}\n" for first, second in part))
            entries[name] = f"{{path: data/{path.name}, columns: [en, {code}]}}"
        (workspace.corpora / f"en-{code}.yaml").write_text(
            "sources:\n  - {train}\ndev: {dev}\ntests:\n  toy: {test}\n".format(**entries)
        )
        return pairs[30:60]

    return add
