"""What follows a task's last failed try: a line for `tulkki status`, and the notifiers in tulkki.yaml."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import BaseNotifier

from tulkki.errors import UserError
from tulkki.plan.activity import Failure, failure_log
from tulkki.workspace import MARKER, Workspace

NO_CAUSE = "Its process was lost or stopped."


def callbacks(workspace: Workspace) -> list[Callable[[Any], None]]:
    """Airflow calls each even if one fails, so a full disk does not stop the mail."""
    return [
        partial(_record, workspace),
        *(partial(_notify, workspace, n) for n in range(len(workspace.settings.notify))),
    ]


def _failure(context: Any) -> Failure:
    task = context["ti"]
    subject = getattr(task, "rendered_map_index", None) or ""
    return Failure(job=f"{task.dag_id} {subject or task.task_id}", cause=str(context.get("exception") or NO_CAUSE))


def _record(workspace: Workspace, context: Any) -> None:
    failure_log(workspace).append(_failure(context))


def _notify(workspace: Workspace, number: int, context: Any) -> None:
    # Made only now: importing a provider would slow the start of every task.
    notifiers(workspace)[number](context | {"failure": _failure(context)})


def notifiers(workspace: Workspace) -> list[BaseNotifier]:
    found = []
    for each in workspace.settings.notify:
        try:
            kind = resolve_name(each.notifier)
            if not issubclass(kind, BaseNotifier):
                raise TypeError("it is not a notifier")
            found.append(kind(**each.options))
        except (ImportError, AttributeError, TypeError) as error:
            raise UserError(
                f"{MARKER} names {each.notifier}, which cannot be used: {error}. "
                "Check its name and options, and that its provider is installed."
            ) from error
    return found
