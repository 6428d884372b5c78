"""A model's weights on disk: plain arrays, so that loading a model can never run code."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import tasks

from tulkki_fairseq.task import configure

# The names that release 0.1.0 gave the RNN's weights, and what they are now.
RENAMED = {
    r"encoder\.gru\.(\w+)_reverse": r"encoder.backwards.0.\1",
    r"encoder\.gru\.(\w+)": r"encoder.forwards.0.\1",
    r"decoder\.attention\.([WUv]\.\w+)": r"decoder.attention.score.\1",
}


def save(model: Any, folder: Path) -> None:
    arrays: dict[str, Any] = {name: value.detach().cpu().numpy() for name, value in model.named_parameters()}
    np.savez(folder / "weights.npz", **arrays)


def restore(folder: Path) -> tuple[Any, Any]:
    """The trained model in a folder, and its dictionary."""
    cfg = configure(folder)
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model)
    load(model, folder)
    return model, task.dictionary


@torch.no_grad()
def load(model: Any, folder: Path, mapping: Path | None = None) -> None:
    """With a mapping, each embedding starts as a weighted sum of the stored ones: this is how a child starts."""
    with np.load(folder / "weights.npz", allow_pickle=False) as stored:
        names = _present_names(stored.files)
        if odd := names.keys() ^ dict(model.named_parameters()).keys():
            sys.exit(f"{folder.name} has another design: only one of the two has {min(odd)}.")
        for name, parameter in model.named_parameters():
            value = torch.from_numpy(stored[names[name]])
            parameter.copy_(_mapped(value, mapping) if mapping and parameter is model.embedding.weight else value)


def _present_names(stored: list[str]) -> dict[str, str]:
    """Each stored name, under the name that the weight has now."""
    names = stored
    if "encoder.gru.weight_ih_l0" in stored:
        for old, new in RENAMED.items():
            names = [re.sub(old, new, name) for name in names]
    return dict(zip(names, stored, strict=True))


def _mapped(table: torch.Tensor, mapping: Path) -> torch.Tensor:
    with np.load(mapping) as file:
        child, parent, share = (torch.from_numpy(file[name]) for name in ("child", "parent", "share"))
    pieces = int(child.max()) + 1
    vectors = table.new_zeros(pieces, table.shape[1]).index_add_(0, child, table[parent] * share[:, None])
    # A mean is shorter than its parts, so it gets their mean length back.
    lengths = table.new_zeros(pieces).index_add_(0, child, table[parent].norm(dim=1) * share)
    return torch.nn.functional.normalize(vectors) * lengths[:, None]
