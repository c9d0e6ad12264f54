"""The host's catalog of log patterns. It needs the catalog grant.

Arguments and results have the fields of the built-in catalog tools.
"""

from typing import Any

from ._host import HostFunction

_search, _match, _get, _services, _list_services = map(
    HostFunction, ("catalog.search", "catalog.match", "catalog.get", "catalog.services", "catalog.list_services")
)


def search(**query: Any) -> dict[str, Any]:
    """Takes the arguments of pattern_search, and returns a page: total_matched, patterns and perhaps next_cursor.

    With hint=True, a page that is empty says what to try instead.
    """
    return dict(_search(**query))


def match_line(line: str, *, service: str | None = None, limit: int | None = None) -> list[dict[str, Any]]:
    """Returns the patterns whose templates a line fits, the best fit first."""
    return list(_match(line=line, service=service, limit=limit)["patterns"])


def get(pattern_id: str) -> dict[str, Any] | None:
    """Returns the pattern with that id, if there is one."""
    pattern: dict[str, Any] | None = _get(id=pattern_id).get("pattern")
    return pattern


def services(name: str | None = None) -> list[dict[str, Any]]:
    """Returns the service with that name, in any letter case, or else all services."""
    return list(_services(name=name)["services"])


def list_services(*, query: str | None = None, limit: int | None = None, cursor: str | None = None) -> dict[str, Any]:
    """Returns a page of the services whose names contain the query."""
    return dict(_list_services(query=query, limit=limit, cursor=cursor))
