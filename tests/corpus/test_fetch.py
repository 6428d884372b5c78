"""Downloads and OPUS, against a server on loopback."""

import hashlib
import io
import json
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tulkki.corpus import adding, opus, sources, versions, web
from tulkki.corpus.build import build, fetch_all
from tulkki.corpus.fetch import RefreshFailed
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.sources import Source

PAIR = Pair("en", "fi")
PAGE = b"<!DOCTYPE html>\n<html><body>We are down for maintenance.</body></html>"
API, ZIP = "/opusapi/", "/OPUS-Tales/v1/moses/en-fi.txt.zip"


def zipped(contents):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return out.getvalue()


def moses(english, finnish):
    return zipped({"README": "", "LICENSE": "", "C.en-fi.en": english, "C.en-fi.fi": finnish, "C.en-fi.ids": "1\t1\n"})


class Handler(BaseHTTPRequestHandler):
    """Serves `files`, unless `faults` holds a status, a body, or "cut" for the path's next requests."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        fault = (self.server.faults.get(path) or [None]).pop(0)
        body = fault if isinstance(fault, bytes) else self.server.files.get(path, b"")
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        status = 404 if path not in self.server.files else 304 if self.headers["If-None-Match"] == tag else 200
        status = fault if isinstance(fault, int) else status
        self.server.log.append((self.path, status))
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if status != 304:
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.files, server.faults, server.log = f"http://127.0.0.1:{server.server_port}", {}, {}, []
    monkeypatch.setenv("TULKKI_OPUS_API", server.url + API)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(web, "RETRIES", web.RETRIES.new(backoff_factor=0))
    offer(server, Tales=1)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def offer(server, version="v1", **sizes):
    entries = []
    for name, pairs in sizes.items():
        path = f"/OPUS-{name}/{version}/moses/en-fi.txt.zip"
        server.files[path] = moses("The boat\n", "Vene\n")
        entry = {"corpus": name, "alignment_pairs": pairs, "size": pairs // 10, "latest": "True", "documents": ""}
        entries += [entry | {"url": server.url + url} for url in (path, path.replace(".txt", ".strict.txt"))]
    server.files[API] = json.dumps({"corpora": entries}).encode()


def finnish(workspace, source, refresh=False):
    return sources.read(sources.fetch(workspace, PAIR, source, refresh), PAIR, source)["second"].to_list()


def test_a_download_is_made_once_and_revalidated_on_refresh(workspace, server):
    server.files["/a.tsv"] = b"The boat\tVene\n"
    source = Source(url=f"{server.url}/a.tsv")
    assert sources.local(workspace, PAIR, source) is None
    assert finnish(workspace, source) == finnish(workspace, source) == finnish(workspace, source, True) == ["Vene"]
    assert [status for _, status in server.log] == [200, 304]
    server.files["/a.tsv"] = b"The door\tOvi\n"
    assert finnish(workspace, source, refresh=True) == ["Ovi"]


def test_a_night_first_fetches_what_any_pair_lacks_and_a_broken_one_stops_no_other(workspace, server):
    server.files["/fi.tsv"] = b"The boat\tVene\n"
    for code in ("et", "fi"):
        (workspace.corpora / f"en-{code}.yaml").write_text(f"sources: [{{url: '{server.url}/{code}.tsv'}}]")
    fetch_all(workspace, workspace.pairs())
    assert sources.local(workspace, PAIR, Source(url=f"{server.url}/fi.tsv"))
    fetch_all(workspace, workspace.pairs())
    assert server.log == [("/et.tsv", 404), ("/fi.tsv", 200), ("/et.tsv", 404)]


def test_monolingual_text_is_downloaded_and_refreshed(workspace, server):
    server.files["/news.txt"] = b"Vene on rannassa.\n"
    adding.add(workspace, PAIR, [f"{server.url}/news.txt"], monolingual="fi")
    server.files["/news.txt"] += b"Ovi on auki.\n"
    assert build(workspace, PAIR).monolingual == {"fi": 1}
    assert build(workspace, PAIR, refresh=True).monolingual == {"fi": 2}


@pytest.mark.parametrize("faults", [[500, 503], ["cut", "cut"]])
def test_a_passing_failure_is_retried(workspace, server, faults):
    server.faults[ZIP] = list(faults)
    assert finnish(workspace, Source(opus="Tales")) == ["Vene"]


FAILURES = [
    (ZIP, "cut", "was cut short"),
    (ZIP, 500, "answered 500"),
    (ZIP, 404, "answered 404"),
    (ZIP, PAGE, "sent an HTML page"),
    (ZIP, b"", "sent an empty file"),
    (ZIP, moses("The door\n", "Ovi\n")[:200], "damaged or cut short"),
    (ZIP, moses("The door\nThe end\n", "Ovi\n"), "has 2 lines"),
    (API, 500, "answered 500"),
    (API, "cut", "was cut short"),
    (API, PAGE, "sent an HTML page"),
    (API, b'{"corpora": []}', "empty list"),
    (API, b'{"error": "busy"}', "other than its list"),
]


@pytest.mark.parametrize(("path", "fault", "message"), FAILURES, ids=[message for *_, message in FAILURES])
def test_a_failed_download_is_never_cached_and_the_last_good_copy_serves(workspace, server, path, fault, message):
    source = Source(opus="Tales")
    server.faults[path] = [fault] * 9
    with pytest.raises(UserError, match=f"OPUS Tales could not be fetched.*{message}"):
        finnish(workspace, source)
    assert sources.local(workspace, PAIR, source) is None

    server.faults.clear()
    assert finnish(workspace, source) == ["Vene"]
    server.files[ZIP], server.faults[path] = moses("The door\n", "Ovi\n"), [fault] * 9
    with pytest.raises(RefreshFailed, match=f"last good copy is kept.*{message}"):
        finnish(workspace, source, refresh=True)
    assert finnish(workspace, source) == ["Vene"]

    server.faults.clear()
    assert finnish(workspace, source, refresh=True) == ["Ovi"]


def test_a_failed_refresh_leaves_the_built_corpus_whole(workspace, server):
    server.files["/held.tsv"] = b"The door\tOvi\n"
    held = [f"{server.url}/held.tsv"]
    adding.add(workspace, PAIR, opus=["Tales"])
    adding.add(workspace, PAIR, held, dev=True)
    adding.add(workspace, PAIR, held, test="doors")
    corpus = build(workspace, PAIR)
    assert corpus.train_pairs == 1
    server.files[ZIP] = moses("The boat\nThe end\n", "Vene\nLoppu\n")
    for path, fault, message in FAILURES:
        server.faults = {path: [fault] * 9}
        with pytest.raises(RefreshFailed, match=f"OPUS Tales could not be refreshed.*{message}"):
            build(workspace, PAIR, refresh=True)
        assert versions.current(workspace, PAIR) == corpus
    server.faults.clear()
    assert build(workspace, PAIR, refresh=True).train_pairs == 2


def test_a_server_that_is_away_leaves_the_last_good_copy(workspace, server):
    finnish(workspace, Source(opus="Tales"))
    server.shutdown()
    server.server_close()
    with pytest.raises(RefreshFailed, match="cannot be reached"):
        finnish(workspace, Source(opus="Tales"), refresh=True)


def test_aligned_downloads_change_together_or_not_at_all(workspace, server):
    server.files |= {"/a.en": b"The boat\n", "/a.fi": b"Vene\n"}
    source = Source(url=[f"{server.url}/a.en", f"{server.url}/a.fi"])
    paths = sources.fetch(workspace, PAIR, source)
    server.files["/a.en"], server.faults["/a.fi"] = b"The door\n", [404]
    with pytest.raises(RefreshFailed):
        sources.fetch(workspace, PAIR, source, refresh=True)
    assert [path.read_text() for path in paths] == ["The boat\n", "Vene\n"]


def test_a_pinned_download_is_checked_shared_by_pairs_and_never_asked_for_again(workspace, server):
    server.files["/all.zip"] = content = zipped({"a.en": "The boat\n", "a.fi": "Vene\n", "a.et": "Paat\n"})
    source = Source(url=f"{server.url}/all.zip", sha256=hashlib.sha256(content).hexdigest())
    assert sources.fetch(workspace, PAIR, source) == sources.fetch(workspace, Pair("en", "et"), source, refresh=True)
    assert len(server.log) == 1
    with pytest.raises(UserError, match=f"has the sha256 {source.sha256}, not 000"):
        sources.fetch(workspace, PAIR, Source(url=source.url, sha256="0" * 64))


def test_a_token_in_an_address_stays_out_of_messages(workspace, server):
    with pytest.raises(UserError, match=r"/gone\.tsv answered 404") as caught:
        sources.fetch(workspace, PAIR, Source(url=f"{server.url}/gone.tsv?token=abc"))
    assert "abc" not in str(caught.value)


def test_a_refresh_follows_opus_to_a_new_version(workspace, server):
    finnish(workspace, Source(opus="Tales"))
    assert server.log[0][0] == f"{API}?source=en&target=fi&preprocessing=moses&version=latest"
    offer(server, "v2", Tales=1)
    server.files[ZIP.replace("v1", "v2")] = moses("The door\n", "Ovi\n")
    assert finnish(workspace, Source(opus="Tales"), refresh=True) == ["Ovi"]


@pytest.mark.parametrize(
    ("sizes", "chosen"),
    [
        ({"NLLB": 300_000, "Tatoeba": 90_000, "TED2020": 20_000}, ["Tatoeba", "TED2020"]),
        ({"CCAligned": 200_000, "MultiCCAligned": 9, "NLLB": 500_000, "pmindia": 9000}, ["pmindia", "CCAligned"]),
        ({"NLLB": 40_000_000, "XLEnt": 500, "WMT-News": 500, "Tatoeba": 100}, ["Tatoeba"]),
        ({"DGT": 5_000_000, "Tatoeba": 150_000}, ["Tatoeba"]),
    ],
)
def test_curated_corpora_come_before_crawls(server, sizes, chosen):
    offer(server, **sizes)
    assert [corpus.name for corpus in opus.suitable(opus.available(PAIR))] == chosen


def test_opus_is_also_asked_by_its_own_code_for_a_language(server):
    server.faults[API] = [b'{"corpora": []}']
    assert [each.name for each in opus.available(Pair.parse("en-tl"))] == ["Tales"]
    assert [path.split("&")[1] for path, _ in server.log] == ["target=fil", "target=tl"]


def test_add_opus_lists_what_exists_and_registers_what_suits(workspace, tulkki, server):
    offer(server, NLLB=40_000_000, Tales=1200)
    lines = [line.split() for line in tulkki("add", "fi-en", "--opus").stdout.splitlines()]
    assert lines[1:3] == [["*", "Tales", "1,200", "0.1", "curated"], ["NLLB", "40,000,000", "4,096.0", "crawl"]]
    assert [source.opus for source in workspace.pair_file(PAIR).sources] == ["Tales"]
    assert "Did you mean Tales?" in tulkki("add", "en-fi", "--opus", "Tails", fails=True).stderr


def test_add_opus_registers_all_or_nothing(workspace, server):
    offer(server, Books=1, Tales=1)
    server.faults[ZIP] = [PAGE]
    with pytest.raises(UserError, match="HTML page"):
        adding.add(workspace, PAIR, opus=["Books", "Tales"])
    assert workspace.pairs() == {}


def test_a_url_is_referred_to_not_copied(workspace, server):
    server.files["/export"] = b'{"en": "The boat", "fi": "Vene"}\n'
    assert adding.add(workspace, PAIR, [f"{server.url}/export"])[0].examples == [{"en": "The boat", "fi": "Vene"}]
    assert workspace.pair_file(PAIR).sources == [Source(url=f"{server.url}/export")]
    assert not workspace.data.exists()


def test_a_wheel_is_downloaded_once_checked_and_read_for_each_pairs_locale(workspace, tmp_path, monkeypatch):
    catalog = 'msgid "Yes"\nmsgstr "{}"\n'
    content = zipped(
        {
            "app/locale/fi/LC_MESSAGES/app.po": catalog.format("Kyllä"),
            "app/locale/et/LC_MESSAGES/app.po": catalog.format("Jah"),
            "app/tests/broken.po": "not a catalog",
            "app/words.tsv": "The end\tLoppu\n",
            "app-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: app\nVersion: 1.0\n",
            "app-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
    )
    wheel = tmp_path / "app-1.0-py3-none-any.whl"
    wheel.write_bytes(content)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    source = Source(wheel="app==1.0", sha256=hashlib.sha256(content).hexdigest())
    assert finnish(workspace, source) == ["Kyllä"]
    with pytest.raises(UserError, match="has the sha256"):
        finnish(workspace, Source(wheel="app==1.0", sha256="0" * 64))
    wheel.unlink()
    estonian = Pair("en", "et")
    assert sources.read(sources.fetch(workspace, estonian, source, True), estonian, source)["second"][0] == "Jah"
    with pytest.raises(UserError, match=r"pip could not download app==2\.0"):
        finnish(workspace, Source(wheel="app==2.0", sha256="0" * 64))


def test_fetching_what_is_there_imports_nothing_heavy(workspace, server):
    finnish(workspace, Source(opus="Tales"))
    script = f"""
import pathlib, sys
from tulkki.corpus import sources as s
s.fetch(s.Workspace(pathlib.Path({str(workspace.root)!r})), s.Pair("en", "fi"), s.Source(opus="Tales"))
print(sorted({{"polars", "urllib3", "lxml"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
