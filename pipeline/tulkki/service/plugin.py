"""Puts the leaderboard and the corpus reports in Airflow's menu. Airflow finds it by an entry point."""

from typing import Any

from airflow.plugins_manager import AirflowPlugin


async def _pages(scope: Any, receive: Any, send: Any) -> None:
    # Every process of Airflow loads plug-ins, and only the API server should pay for a web application.
    from tulkki.service.pages import app

    await app(scope, receive, send)


class TulkkiPlugin(AirflowPlugin):
    name = "tulkki"
    fastapi_apps = [{"name": "Tulkki", "app": _pages, "url_prefix": "/tulkki"}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": name.title(),
            "href": f"tulkki/{name}/",
            "url_route": name,
            "destination": "nav",
            "nav_top_level": True,
        }
        for name in ("leaderboard", "corpora")
    ]
