"""Reads the table of facts at the top of a Wikipedia article."""

import os
from dataclasses import dataclass
from typing import Annotated

from bs4 import BeautifulSoup
from wasmtool import ToolError, describe, http, operation

describe("infobox", version="0.1.0")


@dataclass
class Infobox:
    """The facts of one article.

    Attributes:
        title: The article's own title, after any redirect.
        facts: Each row's text, by its label. It is empty if the article has no such table.
    """

    title: str
    facts: dict[str, str]


@operation(read_only=True)
def facts(title: Annotated[str, {"minLength": 1}]) -> Infobox:
    """Gives the facts that Wikipedia lists at the top of an article.

    Args:
        title: The article's title, such as "Ada Lovelace".
    """
    query = {"action": "parse", "page": title, "prop": "text", "section": 0, "redirects": 1, "format": "json", "formatversion": 2}
    response = http.get(os.environ["WIKI"] + "/w/api.php", params=query)
    if not response.ok:
        raise ToolError("api_failed", f"Wikipedia answered {response.status}")
    answer = response.json()
    if "error" in answer:
        raise ToolError(answer["error"]["code"], answer["error"]["info"])
    return Infobox(answer["parse"]["title"], read_rows(answer["parse"]["text"]))


def read_rows(html: str) -> dict[str, str]:
    page = BeautifulSoup(html, "html.parser")
    for footnote in page.select("sup.reference"):
        footnote.decompose()
    rows = page.select("table.infobox tr")
    return {row.th.get_text(" ", strip=True): row.td.get_text(" ", strip=True) for row in rows if row.th and row.td}


# This runs during the build, so no call has to compile the selectors or the parser's patterns.
read_rows('<table class="infobox"><tr><th>a</th><td>b &amp; c<sup class="reference">1</sup></td></tr></table>')
