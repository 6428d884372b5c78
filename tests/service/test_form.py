"""What the form and the REST API may ask for."""

import inspect
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tulkki.cli import models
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


@pytest.mark.parametrize("fields", [{"command": "touch x"}, {"command": ["touch", "x"], "name": "vendor"}])
def test_no_run_can_name_a_command(workspace, add_toy, fields):
    add_toy(workspace, count=30)
    with pytest.raises(UserError, match="Only the pair's YAML"):
        submit(workspace, direction="en-qaa", **fields)
    assert not workspace.pair_file(Pair("en", "qaa")).systems


def test_the_form_has_every_option_of_the_command_line():
    options = set(inspect.signature(models.train).parameters) - {"context", "directions"}
    assert set(form.Form.model_fields) == {"direction", *options, *form.TEXT}


def test_a_run_can_ask_for_each_kind_of_system(workspace, add_toy, toy_pairs):
    add_toy(workspace, "qaa", 100), add_toy(workspace, "qab", 100, letters="bdfghjrz")
    (workspace.data / "alone.txt").write_text("".join(f"{text}\n" for _, text in toy_pairs(50, seed=9)))
    (workspace.root / "recipes").mkdir()
    (workspace.root / "recipes" / "ours.yaml").write_text("extends: transformer\n")
    many = submit(workspace, direction="qaa-en, en-qab", recipe="ours", units="char", rerank=False)
    assert (list(map(str, many.directions)), many.recipe, many.units) == (["qaa-en", "en-qab"], "ours", "char")
    assert submit(workspace, direction="qaa-qab", pivot=["en"]).pivot == (many.id, f"en-qab/{many.name}")
    back = submit(workspace, direction="en-qaa", monolingual=["data/alone.txt"], back_translate=True)
    assert back.back_translator == many.id
    assert workspace.pair_file(Pair("en", "qaa")).monolingual[0].language == "qaa"
    assert submit(workspace, direction="en-qaa", teacher=back.name).teacher == back.id
    assert submit(workspace, direction="en-qaa", ensemble=[back.name], rerank=True).kind == "ensemble"
