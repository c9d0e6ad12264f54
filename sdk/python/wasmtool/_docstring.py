"""Descriptions from docstrings, in Google's, NumPy's or Sphinx's style."""

import inspect
import re

_SECTION = re.compile(
    r"^(?:(Args|Arguments|Parameters|Attributes)|Returns|Raises|Yields)(?::|\n-{3,}) *$|^(?=:(?:param|[ic]?var|type|returns?|rtype|raises)\b)",
    re.MULTILINE,
)
_SPHINX = re.compile(r":(?:param|[ic]?var) (?:[^:]* )?(\w+):(.*)", re.DOTALL)
_GOOGLE = re.compile(r"(\w+)(?: *\(.*?\))?:(.*)", re.DOTALL)
_NUMPY = re.compile(r"(\w+(?:, *\w+)*)[^\n]*\n(.*)", re.DOTALL)


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """Returns the text before the first section, and the description of each parameter or attribute."""
    text = inspect.cleandoc(docstring or "")
    sections = list(_SECTION.finditer(text))
    starts = [section.start() for section in sections] + [len(text)]
    described: dict[str, str] = {}
    for section, end in zip(sections, starts[1:], strict=True):
        body = text[section.end() : end].strip("\n")
        if section[1]:
            indent = body[: len(body) - len(body.lstrip())]
            entries, style = re.split(rf"(?:^|\n){indent}(?=\S)", body), _GOOGLE if section[0].rstrip().endswith(":") else _NUMPY
        else:
            entries, style = [body], _SPHINX
        for entry in entries:
            if match := style.match(entry):
                description = " ".join(re.split(r"\n\n(?=\S)", match[2])[0].split())
                for name in match[1].split(","):
                    described.setdefault(name.strip(), description)  # a later line of Notes or Example can look like an entry
    return text[: starts[0]].strip(), described
