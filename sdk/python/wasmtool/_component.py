"""What componentize-py loads, inside WebAssembly, before it takes the memory for the module.

The build has put the project, this SDK, the packages and a scratch directory on the path.
Into the last go the host functions that the tool declared, or why it did not load.
"""

import gc
import os
import sys

from componentize_py_types import Err  # type: ignore[import-not-found]
from wit_world.imports import host  # type: ignore[import-not-found]

from . import _host, _imports, _random, _tool
from ._errors import explain
from ._json import dumps, encodable

# componentize-py mounts each directory of its path at its position.
_PROJECT, _SDK, _PACKAGES, _SCRATCH = "/0", "/1", "/2", "/3"
_STANDARD_LIBRARY = "/python"


class Guest:
    """The exports of the world in tool.wit."""

    def warm(self) -> None:
        _host.send = _send
        try:
            _tool.warm()
        except BaseException as error:  # noqa: BLE001
            print(f"the warm-up failed: {explain(error)}", file=sys.stderr, flush=True)
            os._exit(1)
        _random.settle()
        _spare_the_collector()

    def describe(self) -> str:
        return encodable(dumps(_tool.manifest() | {"reseeds": True}))

    def call(self, operation: str, arguments: str) -> str:
        _random.reseed()
        try:
            return encodable(_tool.call(operation, arguments))
        except (_tool.ToolError, _host.HostError) as failure:
            code, message = failure.code, failure.message
        except BaseException as error:  # noqa: BLE001
            code, message = "tool_error", explain(error)
        return encodable(dumps({"error": {"code": code, "message": str(message)}}))


def _send(function: str, request: str) -> str:
    if function not in _listed:
        raise RuntimeError(f"the build did not see {function}; create its HostFunction in top-level code")
    try:
        output: str = host.call(function, encodable(request))
    except Err as failure:
        raise _host.HostError(failure.value.code, failure.value.message, failure.value.tool_code) from None
    return output


def _spare_the_collector() -> None:
    # A collection writes to each object that it visits, and the host must then restore all those pages.
    gc.collect()
    gc.freeze()


def _forward_logging() -> None:
    """Sends records to the host's log, unless the tool has set up a handler of its own."""
    import logging  # only for a tool that has imported it

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            number = record.levelno
            try:
                _host.log(self.format(record), "error" if number >= 40 else "warn" if number >= 30 else "info" if number >= 20 else "debug")
            except _host.HostError:  # in the warm-up
                print(self.format(record), file=sys.stderr)

    if not logging.root.handlers:
        logging.root.addHandler(Handler())


def _report(file: str, text: str) -> None:
    with open(os.path.join(_SCRATCH, file), "w", encoding="utf-8") as report:
        report.write(encodable(text))


def _load() -> None:
    sys.dont_write_bytecode = True
    finders = sys.meta_path.copy()
    sys.meta_path.insert(-1, native := _imports.NativeFinder())
    _random.watch()
    try:
        __import__("tool")
    except BaseException as error:
        _report("failure", explain(error))
        raise
    archive = _imports.Archive()
    archive.import_ahead(_PROJECT)
    _report("functions", dumps(sorted(_host.declared)))
    if "logging" in sys.modules:
        _forward_logging()

    archive.add(_PROJECT, only_used=True)  # a stray script may hold what must not be shipped
    archive.add(_STANDARD_LIBRARY)
    archive.add(_SDK)
    archive.add(_PACKAGES, only_used=True)
    # The last of Python's own finders searches files. A granted directory must not become a source of modules.
    sys.meta_path.remove(native)
    sys.meta_path[sys.meta_path.index(finders[-1])] = archive
    _spare_the_collector()


_load()
_listed = frozenset(_host.declared)
