"""JSON as the host takes it, from the values that a handler may return."""

import base64
import dataclasses
import datetime
import enum
import functools
import json
import uuid
from collections import abc
from typing import Any


@functools.cache
def field_names(dataclass: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass)]


def _simplify(value: Any) -> Any:
    if hasattr(type(value), "__dataclass_fields__"):
        return {name: getattr(value, name) for name in field_names(type(value))}  # type: ignore[arg-type]
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, abc.Mapping):
        return dict(value)
    if isinstance(value, abc.Sequence | abc.Set):
        return list(value)
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")


# json.dumps would make this anew for each value, which costs more than a small one's encoding.
_encode = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    markers=None,
    default=_simplify,
    encoder=json.encoder.encode_basestring,
    indent=None,
    key_separator=":",
    item_separator=",",
    sort_keys=False,
    skipkeys=False,
    allow_nan=False,
)
_decode = json.JSONDecoder().raw_decode


def dumps(value: object) -> str:
    return "".join(_encode(value, 0))


def loads(text: str) -> Any:
    """Reads JSON that is known to be valid."""
    return _decode(text.lstrip())[0]


def encodable(text: str) -> str:
    """Makes a question mark of half a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
