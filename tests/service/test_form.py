"""What the form and the REST API may ask for."""

import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.service import form


def submit(workspace, **fields):
    return form.submit(workspace, form.read(fields))


def test_blank_fields_are_not_given():
    assert form.read({"direction": " ", "sources": ["", " "], "opus": [], "minutes": None}) == form.Form()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"direction": "fi-en", "recipie": "transformer"}, "Did you mean recipe"),
        ({"sources": ["data/notes.tsv"]}, "no direction"),
        ({"direction": "finnish"}, "two languages"),
        ({"direction": "fi-en"}, "no en-fi corpus"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv"], "recipe": "lstm-9"}, "Unknown recipe"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv"], "minutes": -1}, "greater than 0"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv"], "minutes": 1, "updates": 1}, "not both"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv"], "name": "../x"}, "cannot be a name"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv"], "parent": "es-en"}, "no en-es corpus"),
        ({"direction": "fi-en", "sources": ["data/notes.tsv", "data/absent.tsv"]}, "has no data/absent.tsv"),
    ],
)
def test_a_bad_value_is_named_and_nothing_is_written(workspace, fields, message):
    workspace.data.mkdir()
    (workspace.data / "notes.tsv").write_text("en\tfi\nThe dog runs.\tKoira juoksee.\n")
    with pytest.raises(UserError, match=message):
        submit(workspace, **fields)
    assert workspace.pairs() == {}


@pytest.mark.parametrize("field", ["sources", "parent"])
@pytest.mark.parametrize(
    "path",
    ["{outside}", "../outside.tsv", "data/../../outside.tsv", "data/link.tsv", "data/folder", "./airflow/keys", "."],
)
def test_no_path_leads_outside_the_workspaces_own_text(workspace, tmp_path, field, path):
    outside = tmp_path / "outside.tsv"
    (workspace.root / "airflow").mkdir()
    for file in (outside, workspace.root / "airflow" / "keys"):
        file.write_text("en\tfi\nThe dog runs.\tKoira juoksee.\n")
    (workspace.data / "folder").mkdir(parents=True)
    for link in ("link.tsv", "folder/link.tsv"):
        (workspace.data / link).symlink_to(outside)
    path = path.format(outside=outside)
    with pytest.raises(UserError, match="leads outside"):
        submit(workspace, direction="fi-en", **{field: [path] if field == "sources" else path})
    assert workspace.pairs() == {}


def test_aligned_files_a_url_and_opus_all_become_sources(workspace, toy_pairs, tmp_path, monkeypatch):
    pairs, served = toy_pairs(300), tmp_path / "served"
    served.mkdir()
    workspace.data.mkdir()
    with zipfile.ZipFile(served / "Toy.zip", "w") as archive:
        for side, code in enumerate(("en", "fi")):
            (workspace.data / f"notes.{code}").write_text("".join(f"{pair[side]}\n" for pair in pairs[:100]))
            archive.writestr(f"Toy.en-fi.{code}", "".join(f"{pair[side]}\n" for pair in pairs[100:200]))
    (served / "news.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in [("en", "fi"), *pairs[200:]]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        listed = {"corpus": "Toy", "alignment_pairs": 100, "size": 9, "url": f"{address}/Toy.zip"}
        (served / "api").write_text(json.dumps({"corpora": [listed]}))
        monkeypatch.setenv("TULKKI_OPUS_API", f"{address}/api")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            lines = ["data/notes.en + data/notes.fi", f"{address}/news.tsv"]
            system = submit(workspace, direction="fi-en", sources=lines, opus=["auto"], licence="CC0-1.0", updates=5)
        finally:
            server.shutdown()
    saved = workspace.pair_file(Pair("en", "fi"))
    assert [source.label for source in saved.sources] == ["notes.en + notes.fi", "news.tsv", "OPUS Toy"]
    assert saved.sources[0].path == ["data/notes.en", "data/notes.fi"]
    assert saved.systems == [system]
