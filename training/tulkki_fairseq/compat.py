"""All that fairseq 0.12.2 needs to run on current Python, torch and Hydra."""

import dataclasses
import importlib.util
import sys
from types import UnionType
from typing import Any
from unittest import mock


def import_fairseq() -> None:
    import hydra
    import hydra.experimental
    import torch
    from omegaconf import OmegaConf

    def initialize(**_: object) -> Any:
        return hydra.initialize_config_module("fairseq.config", version_base="1.1")

    def compose(name: str, overrides: list[str], **_: object) -> Any:
        # Hydra 1.0 added a missing key by itself; later versions must be told to with ++.
        config = hydra.compose(name, [f"++{each}" if "." in each.partition("=")[0] else each for each in overrides])
        OmegaConf.set_struct(config, False)
        return config

    plain_dataclass = dataclasses.dataclass

    def hashable_dataclass(cls: Any = None, /, **options: Any) -> Any:
        # A dataclass refuses an unhashable default, and fairseq's settings have other settings as defaults.
        if cls is None:
            return lambda cls: hashable_dataclass(cls, **options)
        ours = cls.__module__.startswith("fairseq")
        return plain_dataclass(cls, **options | ({"unsafe_hash": True} if ours else {}))

    with (
        mock.patch.object(dataclasses, "dataclass", hashable_dataclass),
        mock.patch.multiple(hydra.experimental, initialize=initialize, compose=compose),
        # torch no longer has TorchScript, with which fairseq compiles five helpers.
        mock.patch.object(torch.jit, "script", lambda function: function, create=True),
    ):
        # Its __init__ already makes parsers of its settings, so that runs only after the mend.
        spec: Any = importlib.util.find_spec("fairseq")
        sys.modules["fairseq"] = package = importlib.util.module_from_spec(spec)
        from fairseq.dataclass import utils

        interpret = utils.interpret_dc_type
        # It knows an optional type by the way that Python used to print one.
        utils.interpret_dc_type = lambda kind: kind.__args__[0] if isinstance(kind, UnionType) else interpret(kind)
        spec.loader.exec_module(package)
