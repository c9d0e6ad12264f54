"""HTTP requests, which the host makes. It needs the http grant."""

import base64
import json
import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._host import HostFunction
from ._json import dumps

_request = HostFunction("http.request")


@dataclass
class Response:
    """A response of any status. Header names are in lower case."""

    status: int
    headers: dict[str, str]
    content: bytes

    @property
    def ok(self) -> bool:
        """Whether the status is 2xx."""
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        """The body, read as UTF-8. For another encoding, decode content."""
        return self.content.decode("utf-8-sig", "replace")

    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.text)


def request(
    method: str,
    url: str,
    *,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str | list[str]] | None = None,
    body: str | bytes | None = None,
    json: object = None,
    follow_redirects: bool = True,
) -> Response:
    """Makes a request. params are added to the URL's query, and json is sent as the body."""
    if params:
        parts = urllib.parse.urlsplit(url)
        query = urllib.parse.urlencode({k: v for k, v in params.items() if v is not None}, doseq=True, quote_via=urllib.parse.quote)
        url = parts._replace(query="&".join(filter(None, (parts.query, query)))).geturl()
    if json is not None:
        body = dumps(json)
        if "content-type" not in map(str.lower, headers or ()):
            headers = {**(headers or {}), "content-type": "application/json"}
    reply = _request(
        method=method,
        url=url,
        headers=headers,
        followRedirects=None if follow_redirects else False,
        **{"body" if isinstance(body, str) else "bodyBase64": body or None},
    )
    content = base64.b64decode(reply["bodyBase64"]) if "bodyBase64" in reply else reply.get("body", "").encode()
    return Response(reply["status"], reply.get("headers", {}), content)


def get(url: str, **options: Any) -> Response:
    """Makes a GET request, with the options of request."""
    return request("GET", url, **options)


def post(url: str, **options: Any) -> Response:
    """Makes a POST request, with the options of request."""
    return request("POST", url, **options)
