"""Times a workspace of 50 pairs. It runs only when it is named: pytest -m service -s tests/service/measure_night.py"""

import os
import time
from string import ascii_lowercase

import pytest

from tulkki.corpus.build import build
from tulkki.languages import Pair

pytestmark = pytest.mark.service


def test_a_night_with_nothing_new(start_service, add_toy):
    service = start_service()
    workspace = service.workspace
    for code in [f"q{a}{b}" for a in "ab" for b in ascii_lowercase][:50]:
        add_toy(workspace, code, count=200)
        build(workspace, Pair("en", code))
    started = time.monotonic()
    assert service.finish(service.trigger("rebuild_corpora")) == "success"
    seconds = time.monotonic() - started
    assert service.runs("train_pair") == []
    parsing = {dag["dag_id"]: round(dag["last_parse_duration"], 2) for dag in service.api("GET", "dags")["dags"]}
    print(f"\nThe night took {seconds:.0f} s, at a load of {os.getloadavg()[0]:.1f}. Seconds to parse: {parsing}")
