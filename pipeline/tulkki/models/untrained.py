"""Makes the runs of systems that are not trained: pivots, ensembles and outside commands."""

import json
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from tulkki.corpus import monolingual
from tulkki.corpus.keys import normalised_keys
from tulkki.corpus.versions import Corpus
from tulkki.languages import Pair
from tulkki.models import rerank, runs, seen
from tulkki.models.runs import Run
from tulkki.models.text import training_text, without_held_out
from tulkki.models.translate import Translator
from tulkki.progress import say
from tulkki.settings.systems import System
from tulkki.store import Job, fingerprint
from tulkki.workspace import Workspace

VERSION = 1
LARGEST_SCRIPT = 1 << 24  # bytes; a larger file in a command is taken for data, and is not read


def assemble(
    workspace: Workspace, system: System, corpus: Corpus | None, used: Mapping[str, Run], protect: list[Pair]
) -> Run:
    members = list(used.values())
    folders = [member.folder(workspace) for member in members]
    runs.check_members(workspace, system, used)
    settings = system.model_dump(mode="json", include={system.kind, "rerank"})
    if system.command:
        settings["command"] = fingerprint(system.command)  # it can hold a key
    key: dict[str, object] = {
        "direction": str(system.direction),
        "settings": settings,
        "members": [each.model for each in members],
    }
    key["scripts"] = [path for word in system.command if _is_script(path := workspace.root / word)]
    key["corpus"] = corpus.version if system.rerank and corpus else None

    def make(job: Job) -> None:
        own = []
        if system.rerank and corpus:
            own.append(_reranker(job.out, workspace, system, corpus, folders, protect))
        seen.write(job.out, own, folders)

    folder = workspace.kept.ensure("model", VERSION, key, make)
    if system.rerank:
        settings["weights"] = json.loads((folder / "weights.json").read_bytes())
    # One multilingual model can be both legs of a pivot, and the members of an ensemble have the same pairs.
    models = list({each.model: each for each in members}.values())
    counted = {"train_pairs", "synthetic_pairs"} if system.ensemble else set()
    fields: dict[str, object] = {"recipe": system.kind, "settings": settings, "parent_model": None}
    for name in ("train_pairs", "synthetic_pairs", "train_seconds", "updates", "parameters"):
        fields[name] = (max if name in counted else sum)([getattr(each, name) for each in models])
    licences = sorted({licence for member in members for licence in member.licences})
    return runs.record(
        workspace,
        system,
        system.direction,
        corpus,
        used,
        model=folder.name,
        licences=licences,
        tokens_per_second=0,
        **fields,
    )


def _is_script(path: Path) -> bool:
    """So that `train` notices an edit to it."""
    try:
        return path.is_file() and path.stat().st_size <= LARGEST_SCRIPT
    except OSError:
        return False  # an argument that is too long for a file's name


def _reranker(
    out: Path, workspace: Workspace, system: System, corpus: Corpus, folders: list[Path], protect: list[Pair]
) -> tuple[str, pl.Series]:
    """Writes it, and returns the language and the keys of the text that its language model has read."""
    say(f"Setting the weights of {system.id}'s reranker on the dev set.")
    source, target = system.direction
    text, translator = training_text(workspace, corpus, system.direction, []), Translator(folders, system.direction)
    read = pl.concat([text.train[target], monolingual.sentences(corpus.folder(workspace), target)]).to_frame(target)
    read = without_held_out(workspace, read, [target], protect)
    dev = zip(translator.parts(text.dev[source].to_list()), text.dev[target], strict=True)
    # A line that is translated in parts has no one list of candidates.
    whole = [(parts[0], reference) for parts, reference in dev if len(parts) == 1]
    reranker = rerank.Reranker.learn(translator.vocabulary, read[target].to_list())
    if whole:
        with translator.searching(reranker.beam, attention=True) as search:
            found = translator.find(search, (part for part, _ in whole))
        reranker = reranker.tuned([found[part] for part, _ in whole], [reference for _, reference in whole])
    reranker.save(out)
    return target, normalised_keys(read[target])
