"""Past one machine: Postgres, Redis and Celery's workers, all real, and the compose file that starts them."""

import getpass
import json
import os
import shutil
import stat
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tulkki.models.runs import Run

pytestmark = pytest.mark.service

DOCKER = Path(__file__).parents[2] / "docker"


def program(name):
    # Debian keeps Postgres's programs off PATH.
    found = shutil.which(name) or next(iter(sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))), None)
    return found or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def servers(tools):
    initdb, postgres, ready, redis = map(program, ("initdb", "postgres", "pg_isready", "redis-server"))
    database, broker = tools.free_port(), tools.free_port()
    with ExitStack() as stack:
        # Postgres refuses to run as root, and no other user may enter pytest's own folder.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        shutil.chown(folder, user.get("user", getpass.getuser()))
        create = [initdb, "-D", folder / "data", "-U", "tulkki", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(create, check=True, capture_output=True, **user)
        command = [postgres, "-D", folder / "data", "-h", "127.0.0.1", "-p", database, "-k", folder, "-F"]
        stack.enter_context(tools.background(command, folder / "postgres.log", **user))
        command = [redis, "--bind", "127.0.0.1", "--port", broker, "--save", "", "--dir", folder]
        stack.enter_context(tools.background(command, folder / "redis.log"))
        probe = [ready, "-q", "-h", "127.0.0.1", "-p", str(database)]
        tools.until(lambda: subprocess.run(probe).returncode == 0, "Postgres")
        yield {
            "TULKKI_DATABASE_URL": f"postgresql://tulkki@127.0.0.1:{database}/postgres",
            "TULKKI_BROKER_URL": f"redis://127.0.0.1:{broker}/0",
        }


def test_a_killed_workers_training_ends_on_another_from_its_checkpoint(servers, start_service, toy, tools):
    service = start_service(tuning={"scheduler": {"task_instance_heartbeat_timeout": "45"}}, **servers)
    workspace, pair = service.workspace, toy(service.workspace, "qaa")
    with ExitStack() as stack:

        def worker(number, queue):
            command = tools.command(workspace, "worker", queue, "--service", service.address, "--jobs", 1)
            log = workspace.root.parent / f"worker-{number}.log"
            return psutil.Process(stack.enter_context(tools.background(command, log, env=service.variables)).pid)

        _, *trainers = (worker(*each) for each in enumerate(["cpu", "gpu", "gpu"]))
        run = service.trigger("train_pair", direction="en-qaa", minutes=0.3)
        [trainer] = tools.until(lambda: tools.checkpoints(workspace) and tools.trainers(workspace), "a checkpoint")
        [victim] = [each for each in trainers if each in trainer.parents()]
        # As when its machine loses power: no process of it lives to report.
        family = [victim, *victim.children(recursive=True)]
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    end(process)

        assert service.finish(run) == "success"
        service.settle()
        [task] = service.tasks(run, "train").values()
        assert (task["queue"], task["try_number"]) == ("gpu", 2)
        assert "Resuming en-qaa/transformer from update" in service.log(run, task)
    assert len(workspace.record(pair).read(Run)) == 1
    assert "en-qaa" in (workspace.site / "index.html").read_text()
    assert service.interrupt() == 0


def test_compose_accepts_the_file_with_private_secrets_health_checks_and_ports_on_loopback(tmp_path):
    if shutil.which("docker") and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0:
        compose = ["docker", "compose"]
    else:
        compose = [program("docker-compose")]
    if b"version 1." in subprocess.run([*compose, "version"], capture_output=True).stdout:
        pytest.skip("this Compose is older than version 2")
    folder = shutil.copytree(DOCKER, tmp_path / "docker", ignore=shutil.ignore_patterns(".env"))
    command = [*compose, "--profile", "*", "config", "--format", "json"]
    assert "configure.sh" in subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr

    subprocess.run([folder / "configure.sh", tmp_path / "workspace"], check=True)
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    services = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    for each in services.values():
        assert each["healthcheck"]["test"]
        assert each["user"].partition(":")[0] not in ("0", "root")
