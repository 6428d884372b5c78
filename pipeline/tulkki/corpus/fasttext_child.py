"""Trains a fastText model so that the same text always gives the same model.

Training repeats only on one thread, and there fastText 0.9.3 leaves most of its matrix as it found it in memory, which
can end in NaN. So it runs in a new process, whose memory is zeros.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import fasttext

from tulkki.store import Job

# It calls fastText's binding itself, since the wrapper would take longer to import NumPy than a small training takes.
_TRAIN = """
import sys
_, text, out, given, site = sys.argv
sys.path.append(site)
import fasttext_pybind as binding, json
settings, model = binding.args(), binding.fasttext()
settings.input, settings.thread, settings.verbose = text, 1, 0
for name, value in json.loads(given).items():
    setattr(settings, name, getattr(type(getattr(settings, name)), value) if type(value) is str else value)
binding.train(model, settings)
model.saveModel(out)
"""
_ZEROED = {"MALLOC_PERTURB_": "255"}


def train(job: Job, text: Path, out: Path, settings: Mapping[str, str | float]) -> None:
    arguments = [text, out, json.dumps(settings), Path(fasttext.__file__).parents[1]]
    command = [sys.executable, "-I", "-S", "-c", _TRAIN, *map(str, arguments)]
    # The child holds the lock too, so a build that follows a kill waits for it.
    subprocess.run(command, check=True, env=os.environ | _ZEROED, pass_fds=[job.lock])
