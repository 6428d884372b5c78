"""Trains the system in the form. With no direction, or after a corpus has changed, trains every system that is due."""

from typing import Any

from airflow.sdk import Param, dag, task

from tulkki.service import tasks
from tulkki.service.assets import CORPORA, SCORES, TRAINING

TEXT: dict[str, Any] = {"type": ["null", "string"]}
LINES: dict[str, Any] = {"type": ["null", "array"], "items": {"type": "string"}}
FORM = {
    "direction": Param(None, "Source, then target, such as fi-en.", title="Direction", **TEXT),
    "sources": Param(
        None,
        "New text, one source a line: a URL, a file in the workspace such as data/notes.xlsx, "
        "or two aligned ones such as data/notes.en + data/notes.fi.",
        title="Files and URLs",
        **LINES,
    ),
    "opus": Param(None, "One name a line, such as Tatoeba; or auto, to take suitable ones.", title="OPUS", **LINES),
    "licence": Param(None, "Of the new text, such as CC-BY-4.0.", title="Licence", **TEXT),
    "columns": Param(None, "Only where a file's cannot be told apart, such as en=2,fi=3.", title="Columns", **TEXT),
    "encoding": Param(None, "Of files that are not UTF-8, such as windows-1252.", title="Encoding", **TEXT),
    "recipe": Param(None, "The default is transformer.", title="Recipe", enum=[None, *tasks.recipes()], **TEXT),
    "parent": Param(None, "A direction to start from, such as es-en; or auto.", title="Parent", **TEXT),
    "name": Param(None, "The system's name on the leaderboard.", title="Name", **TEXT),
    "minutes": Param(None, "Train for at most this long.", title="Minutes", type=["null", "number"]),
    "updates": Param(None, "Or for exactly this many updates.", title="Updates", type=["null", "integer"]),
    "seed": Param(None, "The default is 1.", title="Seed", type=["null", "integer"]),
}


@dag(schedule=[CORPORA], params=FORM, default_args=tasks.defaults(), tags=["tulkki"], doc_md=__doc__)
def train_pair() -> None:
    @task
    def choose(params: Any = None) -> list[dict[str, Any]]:
        return tasks.choose(params)

    # Airflow starts mapped tasks in the order of their list.
    @task(pool=TRAINING, queue="gpu", outlets=[SCORES], map_index_template="{{ task.op_kwargs.system }}")
    def train(system: str, until: float | None, ti: Any = None) -> None:
        tasks.train(system, until, ti.try_number)

    train.expand_kwargs(choose())


train_pair()
