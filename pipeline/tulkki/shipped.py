"""Where the files that come with Tulkki are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE.parents[1] if _PACKAGE.parent.name == "pipeline" else _PACKAGE / "bundled"

CORPORA = _ROOT / "corpora"
DAGS = _ROOT / "dags"
RECIPES = _ROOT / "training" / "recipes"
