"""Imports that happen after the build, when Python's files are gone.

Many libraries, the standard one too, import a module only when it is first needed. So
the build keeps in memory the source of each module that has not been imported yet: those
of the standard library, of the project, and of every package that the tool uses.
"""

import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from ._errors import NativeCodeError

# These are large, and of no use to a tool.
_LEFT_OUT = {"test", "tests", "idlelib", "tkinter", "turtle", "turtledemo", "ensurepip", "venv", "pydoc_data", "_pyrepl", "_pydecimal", "curses"}


class NativeFinder:
    """Comes last in sys.meta_path, and says why a module that is machine code is not found."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> None:
        stem = name.rpartition(".")[2] + "."
        for directory in filter(os.path.isdir, path or sys.path):
            if any(file.startswith(stem) and file.endswith((".so", ".pyd")) for file in os.listdir(directory)):
                advice = f"{name} is native code, which cannot run in the sandbox; use a package that is pure Python"
                raise NativeCodeError(advice, name=name)


class Archive:
    """A finder and loader of compressed sources."""

    def __init__(self) -> None:
        self._modules: dict[str, tuple[str, bytes]] = {}  # file and source, by name

    def add(self, directory: str, *, only_used: bool = False) -> None:
        """Keeps the modules in a directory of sys.path. With only_used, those of packages that were imported."""
        for name, file in _walk(directory, "", only_used):
            if name not in sys.modules and name not in self._modules:
                with open(file, "rb") as source:
                    self._modules[name] = file, zlib.compress(source.read(), 3)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        file = self._modules[name][0]
        spec = ModuleSpec(name, self, origin=file, is_package=file.endswith("__init__.py"))  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file, packed = self._modules[module.__name__]
        exec(compile(zlib.decompress(packed), file, "exec", dont_inherit=True), module.__dict__)  # noqa: S102


def _walk(directory: str, prefix: str, only_used: bool = False) -> Iterator[tuple[str, str]]:
    for entry in os.listdir(directory):
        stem, path = entry.removesuffix(".py"), os.path.join(directory, entry)
        name = prefix + stem
        if not stem.isidentifier() or stem in _LEFT_OUT or (only_used and name not in sys.modules):
            continue
        if entry.endswith(".py"):
            yield prefix[:-1] if stem == "__init__" else name, path
        elif os.path.isfile(os.path.join(path, "__init__.py")) or (name in sys.modules and os.path.isdir(path)):
            yield from _walk(path, name + ".")
