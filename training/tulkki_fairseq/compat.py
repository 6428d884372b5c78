"""All that fairseq 0.12.2 needs to run on current Python and Hydra."""

import dataclasses
from typing import Any
from unittest import mock


def import_fairseq() -> None:
    import hydra
    import hydra.experimental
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
        # Python 3.11 refuses an unhashable default, and fairseq's settings have other settings as defaults.
        if cls is None:
            return lambda cls: hashable_dataclass(cls, **options)
        ours = cls.__module__.startswith("fairseq")
        return plain_dataclass(cls, **options | ({"unsafe_hash": True} if ours else {}))

    with (
        mock.patch.object(dataclasses, "dataclass", hashable_dataclass),
        mock.patch.multiple(hydra.experimental, initialize=initialize, compose=compose),
    ):
        import fairseq  # noqa: F401
