"""The workspace's pages, behind Airflow's login.

Files go through routes, since a mounted folder would stay public, as FastAPI's own documentation pages would.
"""

from contextlib import suppress
from pathlib import Path

from airflow.api_fastapi.core_api.security import requires_authenticated
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, PlainTextResponse
from jinja2 import Template

from tulkki.corpus import versions
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan import status
from tulkki.plan.steps import Systems
from tulkki.service.environment import workspace

HEADERS = {"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff"}
NO_BOARD = "There is no leaderboard yet. Trigger train_pair, and it appears when the first model has been scored."

app = FastAPI(dependencies=[Depends(requires_authenticated())], openapi_url=None)


@app.exception_handler(UserError)
def explain(request: Request, error: UserError) -> Response:
    return PlainTextResponse(str(error), 404, HEADERS)


@app.get("/leaderboard/{name:path}")
def leaderboard(name: str) -> Response:
    site = workspace().site
    if not name and not site.is_dir():
        return PlainTextResponse(NO_BOARD, headers=HEADERS)
    return _file(site, name or "index.html")


@app.get("/corpora/")
def corpora() -> Response:
    here = workspace()
    systems = Systems(here)
    pairs = {pair: (_report(pair), list(status.of_pair(systems, pair))) for pair in here.pairs()}
    template = Template(Path(__file__).with_name("corpora.html.j2").read_text(encoding="utf-8"), autoescape=True)
    return HTMLResponse(template.render(pairs=pairs, activity=list(status.of_jobs(here))), headers=HEADERS)


@app.get("/corpora/{pair}.html")
def report(pair: str) -> Response:
    if path := _report(Pair.parse(pair)):
        return FileResponse(path, headers=HEADERS)
    raise HTTPException(404)


def _report(pair: Pair) -> Path | None:
    with suppress(UserError):
        here = workspace()
        if (corpus := versions.current(here, pair)) and (path := corpus.folder(here) / "report.html").is_file():
            return path
    return None


def _file(folder: Path, name: str) -> Response:
    with suppress(ValueError, OSError):  # a name that no file can have
        path = (folder / name).resolve()
        if path.is_relative_to(folder.resolve()) and path.is_file():
            return FileResponse(path, headers=HEADERS)
    raise HTTPException(404)
