"""Keeps the snapshot from giving every call the same random numbers."""

import os
import random
import sys
import weakref
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_seed = random.Random.seed
_seed_from_int = super(random.Random, random.Random).seed
# The generators whose seed was left to chance. One with a seed of the author's keeps it.
_unseeded: weakref.WeakSet[random.Random] = weakref.WeakSet()
_in_snapshot: list[random.Random] = []


class _Lender:
    """Answers "import random" with the module that is watched. A tool that never asks is spared the reseeding."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == "random" else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return random

    def exec_module(self, module: ModuleType) -> None:
        _in_snapshot.append(random._inst)
        reseed()


def watch() -> None:
    """Notes from now on which generators are seeded by chance. The one behind the module's functions always counts."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        (_unseeded.add if a is None else _unseeded.discard)(self)
        _seed(self, a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    del sys.modules["random"]
    sys.meta_path.insert(0, _Lender())


def settle() -> None:
    """Ends the watch."""
    random.Random.seed = _seed  # type: ignore[method-assign]
    _in_snapshot.extend(_unseeded)


def reseed() -> None:
    for generator in _in_snapshot:
        _seed_from_int(generator, int.from_bytes(os.urandom(32)))
        generator.gauss_next = None  # type: ignore[attr-defined]
