"""Trains one system on its pair's current corpus, and records the run."""

import json
import shlex
import shutil
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from tulkki.corpus import spelling
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models import dataset, fairseq, recipes
from tulkki.models.model import PARENT_FILES, Model
from tulkki.models.runs import Run, attempts, only_sources, request
from tulkki.models.translate import attention_maps
from tulkki.progress import bar, say
from tulkki.settings.systems import System
from tulkki.store import Job
from tulkki.workspace import Workspace

VERSION = 1


def train(workspace: Workspace, system: System, corpus: Corpus, parent: Path | None, protect: list[Pair]) -> Run:
    """The run of this system on this text from this parent. It is trained only if there is none yet."""
    text = dataset.training_text(workspace, corpus, system.direction, protect, only_sources(workspace, system))
    recipe, inherited = recipes.recipe(system.recipe), Model.open(parent) if parent else None
    if inherited and inherited.fairseq.get("arch") != recipe.architecture:
        raise UserError(f"{system.id} cannot start from {system.parent}, whose architecture is not {system.recipe}'s.")
    choice = recipe.choose(len(text.train), inherited.fairseq if inherited else None)
    budget = {
        "updates": None if system.minutes else system.updates or choice.updates,
        "seconds": system.minutes and system.minutes * 60,
        "stop_early": not system.updates,
        "freeze": sorted(system.freeze),
    }
    settings = choice.model_dump(exclude={"updates"}) | budget
    licences = sorted({*corpus.licences, *(inherited.licences if inherited else [])})
    origin = {"text": text.digest, "parent": parent and [parent / name for name in PARENT_FILES]}

    def make(job: Job) -> None:
        chosen = ", ".join(f"{name} {value}" for name, value in choice.fairseq.items() if name in recipe.shape)
        length = f"up to {system.minutes:g} min" if system.minutes else f"up to {budget['updates']:,} updates"
        say(
            f"Training {system.id}: {len(text.train):,} pairs, {length}; {chosen}, dropout {choice.fairseq['dropout']}."
        )
        data = workspace.cache.ensure(
            "dataset",
            dataset.VERSION,
            origin | {"vocabulary": choice.vocabulary},
            lambda job: dataset.write(job.out, text, choice.vocabulary, parent),
        )
        for name in PARENT_FILES[1:]:
            shutil.copy(data / name, job.out)
        model = Model(
            direction=system.direction,
            fairseq=choice.fairseq,
            beam=choice.beam,
            rules=spelling.rules(workspace, system.direction.source),
            licences=licences,
            **json.loads((data / "lengths.json").read_bytes()),
        )
        model.save(job.out)
        places = {"out": job.out, "scratch": job.scratch, "data": data, "parent": parent, "locks": workspace.locks}
        orders, more = job.scratch / "job.json", {"seed": system.seed, "batch": choice.fairseq["max_tokens"]}
        orders.write_text(json.dumps(places | budget | more, default=str))
        with fairseq.running("train", orders, job) as trainer:
            _follow(trainer.stdout or [], system)
        samples = islice((line for line in text.dev[system.direction.source] if 20 <= len(line) <= 70), 3)
        (job.out / "attention.json").write_text(json.dumps(attention_maps(job.out, list(samples))))

    key = _unspent(workspace, system, origin | {"settings": settings, "seed": system.seed})
    folder = workspace.kept.ensure("model", VERSION, key, make)
    if (model := Model.open(folder)).licences != licences:
        # Stating a licence later changes no weight, but children and exports must carry it.
        model.model_copy(update={"licences": licences}).save(folder)
    run = Run(
        direction=system.direction,
        system=system.name,
        model=folder.name,
        corpus=corpus.version,
        recipe=system.recipe,
        settings=settings,
        parent=system.parent,
        parent_model=parent and parent.name,
        only=system.only,
        seed=system.seed,
        command=_command(system),
        request=request(system),
        licences=licences,
        train_pairs=len(text.train),
        **json.loads((folder / "training.json").read_bytes()),
    )
    if not any(last.model_copy(update={"time": run.time}) == run for last in attempts(workspace, system)[-1:]):
        workspace.record(system.direction.pair).append(run)
    return run


def _unspent(workspace: Workspace, system: System, key: dict[str, Any]) -> dict[str, Any]:
    """Training does not repeat exactly, so a model that is made again must not take the lost one's name."""
    recorded = {run.model for run in workspace.record(system.direction.pair).read(Run)}
    while (folder := workspace.kept.folder("model", VERSION, key)).name in recorded and not folder.exists():
        key = key | {"after": folder.name}
    return key


def _follow(reports: Iterable[str], system: System) -> None:
    with bar(f"Training {system.id}", 1) as update:
        # Libraries such as NCCL print there too.
        for report in (json.loads(line) for line in reports if line.startswith("{")):
            if "resumed" in report:
                say(f"Resuming {system.id} from update {report['resumed']:,}.")
            elif "waiting" in report:
                say(f"Taking GPU {report['waiting']}, as soon as no other training holds it.")
            else:
                loss = f", dev loss {report['dev_loss']:.2f}" if "dev_loss" in report else ""
                left = report["seconds"] * max(0, 1 / report["done"] - 1) / 60
                update(report["done"], f"update {report['updates']:,}{loss}, at most {left:.1f} min to go")


def _command(system: System) -> str:
    given = system.model_dump(exclude={"direction"}, exclude_none=True)
    values = [(name, each) for name, value in given.items() for each in (value if type(value) is tuple else [value])]
    options = [word for name, value in values for word in (f"--{name}", str(value))]
    return shlex.join(["tulkki", "train", str(system.direction), *options])
