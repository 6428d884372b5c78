"""Workspaces of toy pairs, and the real service with a client of its REST API."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from configparser import ConfigParser
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import psutil
import pytest
import urllib3

from tulkki.languages import Pair
from tulkki.service import processes
from tulkki.service.environment import environment
from tulkki.workspace import Workspace

PATIENCE = 600
LETTERS = {"qaa": "kmnpstvl", "qab": "bdfghjrz", "qac": "cqwxyjbm"}


def until(condition, what):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def background(command, log, **options):
    """A process that does not outlive the block, nor do its descendants."""
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            processes.stop([process.pid], grace=30)


def tulkki_command(workspace, *arguments):
    return [sys.executable, "-m", "tulkki", "-C", str(workspace.root), *arguments]


def trainers(workspace):
    """The workspace's training processes, whoever their parents are by now."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = process.cmdline()
            ours = "tulkki_fairseq.train" in command and str(workspace.root) in command[-1]
            # For a moment, a trainer's own child looks like it.
            if ours and process.parent().cmdline() != command:
                found.append(process)
    return found


def checkpoints(workspace):
    return list(workspace.kept.root.glob(".work/*/scratch/checkpoint.pt"))


class Service:
    def __init__(self, workspace, variables):
        self.workspace, self.variables = workspace, os.environ | variables
        self.port, self.token = free_port(), None
        self.address = f"http://127.0.0.1:{self.port}"
        self.output = workspace.root.parent / "up.log"

    @property
    def password(self):
        return json.loads((self.workspace.root / "airflow" / "passwords.json").read_text())["admin"]

    def start(self, stack):
        command = tulkki_command(self.workspace, "up", "--port", self.port)
        self.process = stack.enter_context(background(command, self.output, env=self.variables))
        until(lambda: "Ctrl-C" in self.output.read_text() or self.process.poll() is not None, "the service")
        assert self.process.poll() is None, self.output.read_text()
        login = {"username": "admin", "password": self.password}
        self.token = self.request("POST", "/auth/token", login).json()["access_token"]
        until(lambda: self.api("GET", "dags")["total_entries"] == 3, "the DAGs")

    @contextmanager
    def again(self):
        with ExitStack() as stack:
            self.start(stack)
            yield

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def request(self, method, path, body=None, login=True):
        headers = {"Authorization": f"Bearer {self.token}"} if login and self.token else {}
        return urllib3.request(method, self.address + path, json=body, headers=headers, timeout=120, redirect=False)

    def api(self, method, path, body=None):
        answer = self.request(method, f"/api/v2/{path}", body)
        assert answer.status < 300, answer.data
        return answer.json()

    def trigger(self, dag, **conf):
        return self.api("POST", f"dags/{dag}/dagRuns", {"logical_date": None, "conf": conf})

    def runs(self, dag="~"):
        return self.api("GET", f"dags/{dag}/dagRuns?limit=100")["dag_runs"]

    @staticmethod
    def path(run):
        return f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}"

    def finish(self, run):
        """The state that the run ends in."""
        until(lambda: self.api("GET", self.path(run))["state"] in ("success", "failed"), run["dag_id"])
        return self.api("GET", self.path(run))["state"]

    def settle(self):
        """Waits for the runs that earlier ones lead to."""

        def idle():
            queued = (self.api("GET", f"dags/{dag}/assets/queuedEvents") for dag in followers)
            return not any(each["total_entries"] for each in queued) and all(
                run["state"] in ("success", "failed") for run in self.runs()
            )

        followers = ("train_pair", "publish_leaderboard")
        until(lambda: idle() and idle(), "every run to end")

    def tasks(self, run, task):
        """The instances of a task, by the pair or the system that each is for."""
        found = self.api("GET", f"{self.path(run)}/taskInstances?limit=100")["task_instances"]
        return {each["rendered_map_index"]: each for each in found if each["task_id"] == task}

    def log(self, run, task):
        """As the browser gets it."""
        path = f"{self.path(run)}/taskInstances/{task['task_id']}/logs/{task['try_number']}"
        return json.dumps(self.api("GET", f"{path}?map_index={task['map_index']}")["content"], ensure_ascii=False)


@pytest.fixture(scope="session")
def tools():
    return SimpleNamespace(
        until=until,
        free_port=free_port,
        background=background,
        command=tulkki_command,
        trainers=trainers,
        checkpoints=checkpoints,
    )


@pytest.fixture(scope="session")
def toy(add_toy):
    """Registers a toy pair. With `system`, its YAML also lists one, named `tiny`, that trains for a few updates."""

    def add(workspace, code, system=None):
        add_toy(workspace, code, count=200, letters=LETTERS[code])
        if system is not None:
            with workspace.editing(Pair("en", code)) as document:
                document["systems"] = [{"name": "tiny", "direction": f"en-{code}", "updates": 3} | system]
        return Pair("en", code)

    return add


@pytest.fixture(scope="session")
def toy_text(toy_pairs):
    """TSV in one of the toy languages; another seed gives other sentences."""

    def text(code, count, seed=1):
        return "".join(f"{first}\t{second}\n" for first, second in toy_pairs(count, seed, LETTERS[code]))

    return text


@pytest.fixture(scope="module")
def start_service(tmp_path_factory):
    """Starts `tulkki up`, which the module's tests share. No night comes unless a test asks for it."""
    with ExitStack() as stack:

        def start(settings="", tuning=None, **variables):
            root = tmp_path_factory.mktemp("service") / "workspace"
            Workspace.create(root)
            far = (datetime.now(UTC).hour + 12) % 24
            (root / "tulkki.yaml").write_text(f'format: 1\nschedule: "0 {far} * * *"\n{settings}')
            service = Service(Workspace(root), variables)
            tune(service.workspace, tuning or {})
            service.start(stack)
            return service

        yield start


def tune(workspace, options):
    """Edits airflow.cfg, as a team would."""
    environment(workspace)
    path, config = workspace.root / "airflow" / "airflow.cfg", ConfigParser(interpolation=None)
    config.read(path)
    config.read_dict({"core": {"default_task_retry_delay": "1"}})
    config.read_dict(options)
    with path.open("w") as file:
        config.write(file)
