"""`tulkki up` with its real scheduler. The tests share one service, and the last one stops it."""

import email
import email.policy
import json
import os
import re
import shutil
import socketserver
import stat
import subprocess
import threading
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest

from tulkki.corpus.versions import Corpus
from tulkki.languages import Pair
from tulkki.models.runs import Run

pytestmark = pytest.mark.service

MANUAL = Path(__file__).parents[2] / "docs" / "service.md"


class Mailbox(socketserver.StreamRequestHandler):
    """Enough of SMTP to take a message."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(message, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


@pytest.fixture(scope="module")
def mail():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.messages, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def example(language, word):
    """The manual's block of code that holds this word."""
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    return next(block for block in blocks if word in block)


@pytest.fixture(scope="module")
def service(start_service, mail):
    smtp = f"smtp://127.0.0.1:{mail.server_address[1]}?disable_tls=true&disable_ssl=true"
    tuning = {"dag_processor": {"min_file_process_interval": "20"}}
    return start_service(example("yaml", "notify:"), tuning, AIRFLOW_CONN_SMTP_DEFAULT=smtp)


def events(service, kind):
    workspace = service.workspace
    return {str(pair): len(workspace.record(pair).read(kind)) for pair in workspace.pairs()}


def test_it_listens_on_loopback_alone_and_keeps_its_password_private(service, run_tulkki):
    family = psutil.Process(service.process.pid).children(recursive=True)
    pids = {each.pid for each in family}
    listening = {each.laddr for each in psutil.net_connections() if each.pid in pids and each.status == "LISTEN"}
    assert listening == {("127.0.0.1", service.port)}
    for name in ("passwords.json", "airflow.cfg"):
        assert stat.S_IMODE((service.workspace.root / "airflow" / name).stat().st_mode) == 0o600
    assert service.address in service.output.read_text()
    assert service.password not in service.output.read_text()
    assert "running already" in run_tulkki(service.workspace, "up", "--port", service.port, fails=True).stderr


def test_each_night_redoes_only_what_has_changed(service, toy, toy_text, tools, mail, run_tulkki):
    workspace = service.workspace

    def night():
        run = service.trigger("rebuild_corpora")
        state = service.finish(run)
        service.settle()
        return run, state

    # The files and the schedule are both new to the running service, and the clock starts this night.
    toy(workspace, "qaa", {"parent": "en-qab/tiny"})
    toy(workspace, "qab", {})
    toy(workspace, "qac", {})
    settings, now = workspace.root / "tulkki.yaml", datetime.now(UTC)
    settings.write_text(settings.read_text().replace(workspace.settings.schedule, f"{now.minute} {now.hour} * * *"))
    [first] = tools.until(lambda: service.runs("rebuild_corpora"), "the scheduled run")
    assert (first["run_type"], service.finish(first)) == ("scheduled", "success")
    service.settle()
    assert events(service, Corpus) == events(service, Run) == {"en-qaa": 1, "en-qab": 1, "en-qac": 1}
    assert "en-qac" in (workspace.site / "index.html").read_text()

    assert night()[1] == "success"
    assert len(service.runs("train_pair")) == 1
    assert events(service, Corpus) == events(service, Run) == {"en-qaa": 1, "en-qab": 1, "en-qac": 1}

    with (workspace.data / "qaa-train.tsv").open("a") as file:
        file.write(toy_text("qaa", 40))
    assert night()[1] == "success"
    assert events(service, Corpus) == events(service, Run) == {"en-qaa": 2, "en-qab": 1, "en-qac": 1}

    broken = workspace.data / "qaa-train.tsv"
    good = broken.read_bytes()
    broken.write_bytes(b"\xff" + good)
    with (workspace.data / "qac-train.tsv").open("a") as file:
        file.write(toy_text("qac", 40))
    run, state = night()
    broken.write_bytes(good)
    tasks = service.tasks(run, "rebuild")
    assert state == "failed"
    assert {pair: task["state"] for pair, task in tasks.items()} == {
        "en-qaa": "failed",
        "en-qab": "success",
        "en-qac": "success",
    }
    assert events(service, Corpus) == events(service, Run) == {"en-qaa": 2, "en-qab": 1, "en-qac": 2}
    assert broken.name in service.log(run, tasks["en-qaa"])
    assert re.search(f"Failed .* en-qaa: .*{broken.name}", run_tulkki(workspace, "status").stdout)
    [message] = tools.until(lambda: mail.messages, "the mail")
    assert "en-qaa" in message["subject"]
    assert broken.name in message.get_body().get_content()


def test_a_corpus_that_shrinks_is_held_back_until_the_form_accepts_it(service, toy_pairs, run_tulkki):
    workspace, pair = service.workspace, Pair("en", "qad")
    rows = [f"{first}\t{second}\n" for first, second in toy_pairs(300, letters="fzrwdhgq", vowels="eyéï")]
    source = workspace.root / "shrinking.tsv"
    source.write_text("".join(rows), encoding="utf-8")
    (workspace.corpora / "en-qad.yaml").write_text("sources: [{path: shrinking.tsv, columns: [en, qad]}]\n")
    run_tulkki(workspace, "build", pair)
    source.write_text("".join(rows[:100]), encoding="utf-8")

    run = service.trigger("rebuild_corpora")
    assert service.finish(run) == "failed"
    assert "would shrink" in service.log(run, service.tasks(run, "rebuild")["en-qad"])
    assert len(workspace.record(pair).read(Corpus)) == 1
    assert service.finish(service.trigger("rebuild_corpora", accept=["qad-en"])) == "success"
    assert len(workspace.record(pair).read(Corpus)) == 2


def test_a_linguist_takes_a_new_pair_from_the_form_to_the_leaderboard(service, toy_pairs, tools):
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    service.workspace.data.mkdir(exist_ok=True)
    rows = [("en", "fi"), *toy_pairs(300, letters="hjklmnrt", vowels="äöye")]
    (service.workspace.data / "notes.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows), encoding="utf-8")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(locale="en-GB")
        page.set_default_timeout(120_000)
        page.goto(service.address)
        page.locator("[name=username]").fill("admin")
        page.locator("[name=password]").fill(service.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("link", name="Leaderboard", exact=True)).to_be_visible()

        page.goto(f"{service.address}/dags/train_pair")
        page.get_by_role("button", name="Trigger").first.click()
        for field, value in {
            "direction": "fi-en",
            "sources": "data/notes.tsv",
            "name": "notes",
            "updates": "3",
        }.items():
            page.locator(f"[name=element_{field}]").fill(value)
            page.locator(f"[name=element_{field}]").blur()
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
        [run] = tools.until(lambda: [each for each in service.runs("train_pair") if each["conf"]], "the form's run")
        assert service.finish(run) == "success"
        service.settle()

        frame = page.frame_locator("iframe")
        page.get_by_role("link", name="Leaderboard", exact=True).click()
        frame.get_by_role("link", name="Finnish → English").click()
        expect(frame.get_by_role("link", name="notes", exact=True).first).to_be_visible()
        page.get_by_role("link", name="Corpora", exact=True).click()
        frame.get_by_role("link", name="en-fi").click()
        expect(frame.get_by_text("notes.tsv").first).to_be_visible()
    assert "Training fi-en/notes" in service.log(run, service.tasks(run, "train")["fi-en/notes"])


def test_no_page_or_file_is_served_without_a_login(service, toy, run_tulkki):
    toy(service.workspace, "qab", {})
    run_tulkki(service.workspace, "build", "en-qab")
    run_tulkki(service.workspace, "publish")
    site = service.workspace.site
    files = [f"leaderboard/{path.relative_to(site)}" for path in site.rglob("*") if path.is_file()]
    for name in ("leaderboard/", "corpora/", "corpora/en-qab.html", *files):
        assert service.request("GET", f"/tulkki/{name}", login=False).status == 401, name
        assert service.request("GET", f"/tulkki/{name}").status == 200, name
    for name in ("docs", "redoc", "openapi.json"):
        assert service.request("GET", f"/tulkki/{name}", login=False).status == 404
    for name in ("..%2Ftulkki.yaml", str(service.workspace.root / "tulkki.yaml")):
        assert service.request("GET", f"/tulkki/leaderboard/{name}").status == 404


def test_the_manuals_curl_example_trains_a_system(service, toy_pairs):
    if not shutil.which("curl"):
        pytest.skip("curl is not on PATH")
    service.workspace.data.mkdir(exist_ok=True)
    rows = [("en", "et"), *toy_pairs(300, letters="dgbvsrpl", vowels="õüia")]
    (service.workspace.data / "news.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows), encoding="utf-8")
    script = example("sh", "curl").replace("http://127.0.0.1:8080", service.address)
    script = script.replace('"minutes": 20', '"updates": 3')
    variables = os.environ | {"PASSWORD": service.password}
    done = subprocess.run(["sh", "-ec", script], env=variables, capture_output=True, text=True, check=True)
    assert service.finish(json.loads(done.stdout)) == "success"
    assert len(service.workspace.record(Pair("en", "et")).read(Run)) == 1


def test_a_training_is_done_once_whoever_wants_it_and_however_often_it_is_stopped(service, toy, tools, run_tulkki):
    """Each time, the trainer is frozen first, so that it cannot finish before it is stopped."""
    workspace, pair = service.workspace, toy(service.workspace, "qab", {})

    def frozen_trainer():
        [trainer] = tools.until(lambda: tools.checkpoints(workspace) and tools.trainers(workspace), "a checkpoint")
        trainer.suspend()
        return trainer

    run = service.trigger("train_pair", direction="qab-en", name="long", minutes=0.3)
    trainer = frozen_trainer()
    assert "Running: training qab-en/long" in run_tulkki(workspace, "status").stdout
    run_tulkki(workspace, "gc", "--keep", "0")

    # A mistake is refused while the training pool is full.
    mistake = service.trigger("train_pair", direction="qab-en", minuts=1)
    assert service.finish(mistake) == "failed"
    [task] = service.tasks(mistake, "choose").values()
    assert task["try_number"] == 1
    assert "Did you mean minutes?" in service.log(mistake, task)

    clear = {"dry_run": False, "dag_run_id": run["dag_run_id"], "task_ids": ["train"], "only_failed": False}
    service.api("POST", "dags/train_pair/clearTaskInstances", clear)
    tools.until(lambda: trainer not in tools.trainers(workspace), "the cleared task's trainer to end")

    frozen_trainer()
    family = psutil.Process(service.process.pid).children(recursive=True)
    assert service.interrupt() == 0
    assert [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []

    with service.again():
        trainer, log = frozen_trainer(), workspace.root.parent / "train.log"
        with tools.background(tools.command(workspace, "train", "qab-en", "--name", "long"), log) as command:
            tools.until(lambda: "Waiting for another process" in log.read_text(), "the command to wait")
            trainer.resume()
            assert command.wait(600) == 0
        assert service.finish(run) == "success"
        assert "Resuming qab-en/long" in service.log(run, service.tasks(run, "train")["qab-en/long"])
    assert "Training qab-en/long" not in log.read_text()
    assert [each.system for each in workspace.record(pair).read(Run)].count("long") == 1
