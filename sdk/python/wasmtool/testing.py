"""A fake host, to test a tool under an ordinary Python.

It applies no limits, and checks the types of arguments but no other keyword of a
schema. wasmtool test runs the real sandbox.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _host, _tool
from ._json import dumps, loads

Fakes = Mapping[str, Callable[[Any], object]]


@dataclass
class Result:
    """What a call gave, and each host function that it called with the request."""

    output: Any = None
    content: list[Any] = field(default_factory=list)
    error: _tool.ToolError | _host.HostError | None = None
    requests: list[tuple[str, Any]] = field(default_factory=list)


def call(operation: str, arguments: object = None, fakes: Fakes | None = None) -> Result:
    """Calls an operation of the tool that the test has imported.

    Each of fakes stands for the host function of that name, and returns its output or
    raises a HostError. Any other is denied. An exception that is a bug is raised here.
    """
    result = Result()
    granted: Fakes = {"log.write": lambda _: None, "progress.report": lambda _: None, **(fakes or {})}

    def send(function: str, text: str) -> str:
        result.requests.append((function, loads(text)))
        if function not in granted:
            raise _host.HostError("denied", f"the test gave no fake for {function}")
        return dumps(granted[function](loads(text)) or {})

    _tool.warm()
    before, _host.send = _host.send, send
    try:
        response = loads(_tool.call(operation, dumps(arguments or {})))
        result.output, result.content = response["output"], response.get("content", [])
    except (_tool.ToolError, _host.HostError) as failure:
        result.error = failure
    finally:
        _host.send = before
    return result


def fake_kv(store: dict[str, Any]) -> dict[str, Callable[[Any], object]]:
    """Returns the four kv functions, over a dict that the test can fill and read."""

    def delete(request: Any) -> None:
        store.pop(request["key"], None)

    def page(request: Any) -> object:
        keys = [key for key in sorted(store) if key.startswith(request.get("prefix", "")) and key > request.get("after", "")]
        return {"keys": keys, "more": False}

    return {
        "kv.get": lambda request: {"found": request["key"] in store, "value": store.get(request["key"])},
        "kv.set": lambda request: store.update({request["key"]: request["value"]}),
        "kv.delete": delete,
        "kv.list": page,
    }
