"""Other tools. It needs the tools grant."""

from collections.abc import Iterable
from typing import Any

from ._host import HostError, HostFunction

_call, _call_many, _list = map(HostFunction, ("tools.call", "tools.call_many", "tools.list"))


def call(uses: str, arguments: object = None) -> Any:
    """Calls an operation, such as "tool.notes.get", and returns its output or raises a HostError."""
    return _call(_message(uses, arguments))


def call_many(calls: Iterable[tuple[str, object]]) -> list[Any]:
    """Runs calls side by side. Returns the output or the HostError of each, in order."""
    results = _call_many(calls=[_message(*one) for one in calls])["results"]
    return [HostError(e["code"], e["message"], e.get("toolCode")) if (e := r.get("error")) else r["output"] for r in results]


def operations() -> list[dict[str, Any]]:
    """Lists the granted operations: uses, tool, name, description, inputSchema, outputSchema and readOnly."""
    return list(_list()["operations"])


def _message(uses: str, arguments: object) -> dict[str, object]:
    return {"uses": uses, "with": {} if arguments is None else arguments}
