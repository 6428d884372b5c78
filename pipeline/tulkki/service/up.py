"""Running the service: Airflow's components for one workspace, and the workers of a cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from tulkki.errors import UserError
from tulkki.plan.activity import if_free
from tulkki.progress import say
from tulkki.service import processes
from tulkki.service.environment import CLUSTER, USER, home, in_cluster, passwords_file, service_environment
from tulkki.service.health import healthy
from tulkki.store import locked
from tulkki.workspace import Workspace

# Airflow's log servers listen on every interface. The API server reads the logs from the workspace instead.
COMPONENTS = {"api-server": [], "dag-processor": [], "scheduler": ["--skip-serve-logs"]}
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LOG_BYTES = 50_000_000  # a component's log then starts again; each task has a log of its own

Running = dict[Path, "subprocess.Popen[bytes]"]  # by their logs


def up(workspace: Workspace, host: str, port: int) -> None:
    """Runs until it is told to stop, or until a component ends."""
    address = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
    variables = _reporting_to(address, workspace) | {"AIRFLOW__API__HOST": host, "AIRFLOW__API__PORT": str(port)}
    folder = home(workspace)
    with if_free(folder / ".up.lock") as free:
        if not free:
            raise UserError(f"The service of {workspace.root} is running already. Stop that one first.")
    _check_port(host, port)
    with locked(folder / ".up.lock"), _supervised() as running:
        say("Starting Airflow. This takes up to a minute.")
        log = folder / "prepare.log"
        running[log] = processes.start(processes.python("tulkki.service.prepare"), variables, log)
        if running[log].wait():
            raise UserError(f"Airflow could not be set up. {_last_line(log)} The rest is in {log}.")
        running.clear()
        for name, options in COMPONENTS.items():
            log = folder / f"{name}.log"
            running[log] = processes.start(processes.python("airflow", name, *options), variables, log)
        while not healthy(address):
            _watch(running)
        # A log, such as a container's, is no place for a password.
        passwords = passwords_file(workspace)
        password = f" {json.loads(passwords.read_bytes()).get(USER)}," if sys.stdout.isatty() else ""
        print(f"Tulkki is at {address}", f"Log in as {USER}, with the password{password} in {passwords}", sep="\n")
        print("Ctrl-C stops it.", flush=True)
        while True:
            _watch(running)


def worker(workspace: Workspace, queue: str, service: str, jobs: int) -> None:
    """Takes a queue's tasks from the service at that address, until it is told to stop."""
    if not in_cluster():
        raise UserError(f"A worker needs {' and '.join(CLUSTER)}. On one machine, `tulkki up` alone does the work.")
    variables = _reporting_to(service.rstrip("/"), workspace)
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"
    log = home(workspace) / f"worker-{name}.log"
    options = ["--queues", queue, "--concurrency", str(jobs), "--celery-hostname", name, "--skip-serve-logs"]
    with _supervised() as running:
        running[log] = processes.start(processes.python("airflow", "celery", "worker", *options), variables, log)
        print(f"This worker takes tasks from the {queue} queue. Its log is {log}", flush=True)
        while True:
            _watch(running)


def airflow(workspace: Workspace, arguments: list[str]) -> NoReturn:
    command = processes.python("airflow", *arguments)
    os.execve(command[0], command, _variables(workspace))


def _reporting_to(address: str, workspace: Workspace) -> dict[str, str]:
    """Tasks report to the API server over HTTP, which must not go through the proxy for downloads."""
    variables = _variables(workspace)
    direct = [variables.get("no_proxy") or variables.get("NO_PROXY"), urlsplit(address).hostname]
    return variables | {
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
        "no_proxy": ",".join(filter(None, direct)),
    }


def _variables(workspace: Workspace) -> dict[str, str]:
    if in_cluster() and not (find_spec("celery") and find_spec("psycopg")):
        raise UserError("Workers need Celery and a Postgres driver. Install Tulkki with its `cluster` extra.")
    return service_environment(workspace)


@contextmanager
def _supervised() -> Iterator[Running]:
    running: Running = {}
    # Under nohup, a hang-up stays ignored.
    for sign in STOPS:
        if sign != signal.SIGHUP or signal.getsignal(sign) != signal.SIG_IGN:
            signal.signal(sign, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield running
    finally:
        for sign in STOPS:
            signal.signal(sign, signal.SIG_IGN)
        processes.stop(process.pid for process in running.values() if process.returncode is None)


def _watch(running: Running) -> None:
    time.sleep(1)
    for log, process in running.items():
        with suppress(FileNotFoundError):
            if log.stat().st_size > LOG_BYTES:
                os.truncate(log, 0)
        if process.poll() is not None:
            raise UserError(f"Airflow's {log.stem} ended with status {process.returncode}. The cause is in {log}.")


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host.") from error


def _last_line(log: Path) -> str:
    return "".join(log.read_text(errors="replace").strip().splitlines()[-1:])
