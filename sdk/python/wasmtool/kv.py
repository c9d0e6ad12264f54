"""The tool's own storage. It needs the kv grant. Writes are kept only if the call succeeds."""

from collections.abc import Iterator
from typing import Any

from ._host import HostFunction

_get, _set, _delete, _list = map(HostFunction, ("kv.get", "kv.set", "kv.delete", "kv.list"))


def get(key: str, default: Any = None) -> Any:
    """Returns the value of a key, or default if it has none."""
    reply = _get(key=key)
    return reply.get("value") if reply["found"] else default


def set(key: str, value: object) -> None:
    """Stores any value that a handler could return."""
    _set({"key": key, "value": value})


def delete(key: str) -> None:
    """Deletes a key, which need not exist."""
    _delete(key=key)


def page(prefix: str | None = None, after: str | None = None) -> tuple[list[str], bool]:
    """Returns some keys in byte order, and whether more follow the last."""
    reply = _list(prefix=prefix, after=after)
    return reply["keys"], reply["more"]


def keys(prefix: str | None = None) -> Iterator[str]:
    """Yields every key with that prefix, in byte order."""
    found, more = page(prefix)
    yield from found
    while more:
        found, more = page(prefix, found[-1])
        yield from found
