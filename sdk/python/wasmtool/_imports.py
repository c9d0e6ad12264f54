"""Imports that happen after the build, when Python's files are gone.

Many libraries, the standard one too, import a module only when it is first needed. So
the build keeps in memory the source of each module that has not been imported yet: those
of the standard library, and of every package that the tool uses. What the project's own
functions import is imported ahead, during the build.
"""

import ast
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from ._errors import NativeCodeError, explain

# These are large, and of no use to a tool: folders of tests at any depth, and some top-level modules.
_TEST_FOLDERS = {"test", "tests"}
_LEFT_OUT = {"idlelib", "tkinter", "turtle", "turtledemo", "ensurepip", "venv", "pydoc_data", "_pyrepl", "_pydecimal", "curses"}


class NativeFinder:
    """Refuses a module that is only machine code, before a directory of its type stubs can pass for it."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> None:
        stem = name.rpartition(".")[2]
        for directory in filter(os.path.isdir, path or sys.path):
            if any(os.path.isfile(os.path.join(directory, stem + source)) for source in (".py", "/__init__.py")):
                return
            if any(file.startswith(stem + ".") and file.endswith((".so", ".pyd")) for file in os.listdir(directory)):
                advice = f"{name} is native code, which cannot run in the sandbox; use a package that is pure Python"
                raise NativeCodeError(advice, name=name)


class Archive:
    """A finder and loader of compressed sources."""

    def __init__(self) -> None:
        self._modules: dict[str, tuple[str, bytes]] = {}  # file and source, by name
        self._failures: dict[str, str] = {}  # why a module could not be imported ahead
        self._distributions: dict[str, dict[str, str]] = {}  # what importlib.metadata reads, by package and file

    def import_ahead(self, project: str) -> None:
        """Runs the import statements in the functions of the project's loaded modules. A failure waits for the function."""
        seen: set[str] = set()
        while names := sorted(sys.modules.keys() - seen):
            seen.update(names)
            for name in names:
                scope = getattr(sys.modules.get(name), "__dict__", {})
                if (file := scope.get("__file__") or "").startswith(project + os.sep):
                    for statement in _imports_in_functions(file):
                        self._try(statement, file, scope["__package__"])

    def _try(self, statement: ast.Import | ast.ImportFrom, file: str, package: str) -> None:
        try:
            exec(compile(ast.Module([statement], []), file, "exec"), {"__package__": package})  # noqa: S102
        except Exception as error:  # noqa: BLE001
            names = [alias.name for alias in statement.names] if isinstance(statement, ast.Import) else [statement.module or ""]
            self._failures.update({name.partition(".")[0]: explain(error) for name in names})

    def add(self, directory: str, *, only_used: bool = False) -> None:
        """Keeps the modules in a directory of sys.path. With only_used, those of packages that were imported."""
        for name, file in _walk(directory, "", only_used):
            if name not in sys.modules and name not in self._modules:
                with open(file, "rb") as source:
                    self._modules[name] = file, zlib.compress(source.read(), 3)
        for info in Path(directory).glob("*.dist-info"):
            files = {file.name: file.read_text("utf-8") for file in (info / "METADATA", info / "entry_points.txt") if file.exists()}
            files["METADATA"] = files.get("METADATA", "").partition("\n\n")[0]  # the rest is its README
            self._distributions[_normal(info.name.partition("-")[0])] = files

    def find_distributions(self, context: Any) -> list[Any]:
        """Serves importlib.metadata, by which libraries find their versions and plug-ins."""
        from importlib.metadata import Distribution

        return [
            type("Kept", (Distribution,), {"read_text": staticmethod(files.get), "locate_file": staticmethod(Path)})()
            for name, files in self._distributions.items()
            if context.name is None or _normal(context.name) == name
        ]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._modules:
            if name in self._failures:
                raise ImportError(f"{name} failed during the build, with {self._failures[name]}")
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


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower()


def _imports_in_functions(file: str) -> Iterator[ast.Import | ast.ImportFrom]:
    with open(file, "rb") as source:
        tree = ast.parse(source.read(), file)
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            yield from (node for node in ast.walk(function) if isinstance(node, ast.Import | ast.ImportFrom))


def _walk(directory: str, prefix: str, only_used: bool = False) -> Iterator[tuple[str, str]]:
    for entry in os.listdir(directory):
        stem, path = entry.removesuffix(".py"), os.path.join(directory, entry)
        name = prefix + stem
        if not stem.isidentifier() or entry in _TEST_FOLDERS or name in _LEFT_OUT or (only_used and name not in sys.modules):
            continue
        if entry.endswith(".py"):
            yield prefix[:-1] if stem == "__init__" else name, path
        elif os.path.isfile(os.path.join(path, "__init__.py")) or (name in sys.modules and os.path.isdir(path)):
            yield from _walk(path, name + ".")
