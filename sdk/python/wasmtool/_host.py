"""Calls of host functions, whether the host is the real one or a test's fake."""

from collections.abc import Callable
from typing import Any, Literal

from ._json import dumps, loads


class HostError(Exception):
    """A host function's failure, with a code such as "denied". Left uncaught, it fails the call with that code.

    When a call of another tool ended with "tool_error", tool_code is that tool's own code.
    """

    def __init__(self, code: str, message: str, tool_code: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.tool_code = tool_code


def _deny(function: str, request: str) -> str:
    raise HostError("denied", f"{function} cannot be called outside a handler")


# send runs a host function on JSON text. Whoever plays the host replaces it.
send: Callable[[str, str], str] = _deny
# declared is what the build writes into the module, as all that it may call.
declared: set[str] = set()


class HostFunction:
    """A host function, such as an embedder's "host.lookup". Create it in top-level code."""

    def __init__(self, name: str) -> None:
        self.name = name
        declared.add(name)

    def __call__(self, request: object = None, /, **fields: Any) -> Any:
        """Sends an object, or else the keyword arguments that are not None, and returns the output."""
        if request is None:
            request = {name: value for name, value in fields.items() if value is not None}
        return loads(self.raw(dumps(request)))

    def raw(self, request: str) -> str:
        """The same on JSON text, which keeps every number as it was written."""
        return send(self.name, request)


_log = HostFunction("log.write")
_progress = HostFunction("progress.report")


def log(message: str, level: Literal["debug", "info", "warn", "error"] = "info") -> None:
    """Writes to the host's log, as the logging module does in the sandbox."""
    _log(level=level, message=message)


def progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Reports how far the call has got."""
    _progress(progress=done, total=total, message=message)
