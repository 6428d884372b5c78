"""Trains one system on its pairs' current corpora, and records the run in each direction that it serves."""

import json
import shutil
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from tulkki.corpus import spelling
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models import dataset, fairseq, recipes, runs, seen, synthetic
from tulkki.models.model import DICTIONARY, PARENT_FILES, Model
from tulkki.models.recipes import Choice
from tulkki.models.runs import Run
from tulkki.models.text import TEMPERATURE, Text, balanced, training_text
from tulkki.models.translate import attention_maps
from tulkki.progress import bar, say
from tulkki.settings.systems import System
from tulkki.store import Job
from tulkki.workspace import Workspace

VERSION = 2
ESTIMATE_AFTER = 10  # seconds, and updates: the first are slow


def train(
    workspace: Workspace,
    system: System,
    corpora: Mapping[Direction, Corpus],
    parent: Path | None,
    used: Mapping[str, Run],
    protect: list[Pair],
) -> list[Run]:
    """The runs of this system on this text from this parent. It is trained only if there is no such model yet."""
    recipe, inherited = recipes.of(workspace, system), Model.open(parent) if parent else None
    if inherited and not inherited.suits(recipe):
        raise UserError(f"{system.id} cannot start from {system.parent}, whose architecture is not {system.recipe}'s.")
    texts = _texts(workspace, system, corpora, used, protect)
    real, made = (sum(len(text.train) for text in texts if text.synthetic == kind) for kind in (False, True))
    choice = recipe.choose(real + made, inherited.fairseq if inherited else None)
    budget = {
        "updates": None if system.minutes else system.updates or choice.updates,
        "seconds": system.minutes and system.minutes * 60,
        "stop_early": not system.updates,
        "freeze": sorted(system.freeze),
    }
    settings = choice.model_dump(exclude={"updates"}) | budget | system.model_dump(include={"temperature"})
    licensed: list[Any] = [*(corpora[each] for each in system.directions), *used.values(), *filter(None, [inherited])]
    alone = corpora[system.direction].monolingual_licences if made else []
    licences = sorted({*alone, *(licence for each in licensed for licence in each.licences)})
    origin = {"text": [text.digest for text in texts], "parent": parent and [parent / name for name in PARENT_FILES]}

    def make(job: Job) -> None:
        length = f"up to {system.minutes:g} min" if system.minutes else f"up to {budget['updates']:,} updates"
        shown = [*recipe.shape, "max_tokens", "dropout", "r_drop"]
        chosen = ", ".join(f"{name} {choice.fairseq[name]}" for name in shown if choice.fairseq.get(name))
        pairs = f"{real:,} pairs" + (f" and {made:,} synthetic ones" if made else "")
        say(f"Training {system.id}: {pairs}, {length}; {choice.units} units, {chosen}.")
        places = _data(workspace, texts, choice, parent, origin)
        for path in places["data"].iterdir():
            if path.name in (*PARENT_FILES, DICTIONARY):
                shutil.copy(path, job.out)
        # What a teacher has seen can reach its student.
        seen.write(job.out, [], [places["data"], *(each.folder(workspace) for each in used.values())])
        model = Model(
            direction=system.direction,
            also=list(system.also),
            design=recipe.design,
            fairseq=choice.fairseq,
            beam=choice.beam,
            rules=spelling.rules(workspace, system.direction.source),
            more_rules={each.source: spelling.rules(workspace, each.source) for each in system.also},
            licences=licences,
            **json.loads((places["data"] / "input.json").read_bytes()),
        )
        model.save(job.out)
        orders = {
            "out": job.out,
            "scratch": job.scratch,
            "parent": parent,
            "locks": workspace.locks,
            "seed": system.seed,
        }
        (job.scratch / "job.json").write_text(json.dumps(orders | places | budget, default=str))
        with fairseq.running("train", job.scratch / "job.json", job=job) as trainer:
            _follow(trainer.stdout or [], system)
        samples = islice((line for line in texts[0].dev[system.direction.source] if 20 <= len(line) <= 70), 3)
        (job.out / "attention.json").write_text(json.dumps(attention_maps(job.out, list(samples))))

    key = _unspent(workspace, system, origin | {"settings": settings, "seed": system.seed})
    folder = workspace.kept.ensure("model", VERSION, key, make)
    if (model := Model.open(folder)).licences != licences:
        # Stating a licence later changes no weight, but children and exports must carry it.
        model.model_copy(update={"licences": licences}).save(folder)
    fields: dict[str, Any] = {"model": folder.name, "recipe": system.recipe, "settings": settings, "licences": licences}
    fields |= {"parent_model": parent and parent.name, "train_pairs": real, "synthetic_pairs": made}
    fields |= json.loads((folder / "training.json").read_bytes())
    return [runs.record(workspace, system, direction, corpus, used, **fields) for direction, corpus in corpora.items()]


def _texts(
    workspace: Workspace,
    system: System,
    corpora: Mapping[Direction, Corpus],
    used: Mapping[str, Run],
    protect: list[Pair],
) -> list[Text]:
    only = {system.direction: runs.only_sources(workspace, system)}
    texts = [training_text(workspace, corpora[each], each, protect, only.get(each, ())) for each in system.directions]
    texts += synthetic.texts(workspace, system, corpora[system.direction], texts[0], used, protect)
    return balanced(texts, system.temperature or TEMPERATURE)


def _data(
    workspace: Workspace, texts: list[Text], choice: Choice, parent: Path | None, origin: Mapping[str, object]
) -> dict[str, Path]:
    """The folder of the dataset, and that of the vectors from which embeddings start, if they do."""
    key = {**origin, "vocabulary": choice.vocabulary, "units": choice.units}
    data = workspace.cache.ensure(
        "dataset",
        dataset.VERSION,
        key,
        lambda job: dataset.write(job.out, texts, choice.vocabulary, parent, choice.units),
    )
    if choice.embeddings == "random":
        return {"data": data}
    from tulkki.models import skipgram

    width = int(choice.fairseq["width"])
    key = {"data": data.name, "width": width}
    vectors = workspace.cache.ensure("vectors", skipgram.VERSION, key, lambda job: skipgram.write(job, data, width))
    return {"data": data, "vectors": vectors}


def _unspent(workspace: Workspace, system: System, key: dict[str, Any]) -> dict[str, Any]:
    """Training does not repeat exactly, so a model that is made again must not take the lost one's name."""
    recorded = {run.model for run in workspace.record(system.direction.pair).read(Run)}
    while (folder := workspace.kept.folder("model", VERSION, key)).name in recorded and not folder.exists():
        key = key | {"after": folder.name}
    return key


def _follow(reports: Iterable[str], system: System) -> None:
    told = False
    with bar(f"Training {system.id}", 1) as update:
        # Libraries such as NCCL print there too.
        for report in (json.loads(line) for line in reports if line.startswith("{")):
            if "resumed" in report:
                say(f"Resuming {system.id} from update {report['resumed']:,}.")
            elif "waiting" in report:
                say(f"Taking GPU {report['waiting']}, as soon as no other training holds it.")
            else:
                loss = f", dev loss {report['dev_loss']:.2f}" if "dev_loss" in report else ""
                left = f"about {report['left'] / 60:.1f} min to go"
                if not told and min(report["seconds"], report["updates"]) >= ESTIMATE_AFTER:
                    say(f"{system.id} has {left}{'' if system.updates else ', or less if dev stops improving'}.")
                    told = True
                update(report["done"], f"update {report['updates']:,}{loss}, {left}")
