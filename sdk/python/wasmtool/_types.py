"""From a type hint to its JSON Schema, and to a reader that makes JSON a value of that type.

The host checks arguments against the schema, so a reader checks only enough to tell
the members of a union apart. It raises TypeError or ValueError for what does not fit.
"""

import base64
import contextlib
import dataclasses
import datetime
import enum
import inspect
import types
import typing
import uuid
from collections import abc
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required

from . import _docstring
from ._json import dumps, field_names, loads

Schema = dict[str, Any]
Reader = Callable[[Any], Any]


class Codec(NamedTuple):
    schema: Schema
    read: Reader


class Field(NamedTuple):
    """A parameter, or a member of a dataclass or TypedDict."""

    name: str
    hint: Any
    required: bool
    default: Any = None


def _expect(kind: type) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not kind:
            raise TypeError(f"expected {kind.__name__}, got {type(value).__name__}")
        return value

    return read


_str, _int, _float, _list, _dict = map(_expect, (str, int, float, list, dict))


def _read_int(value: Any) -> Any:
    # JSON Schema counts 2.0 as an integer. Above 2**53 such a float has lost digits.
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else _int(value)


def _formatted(name: str, parse: Callable[[str], Any]) -> Codec:
    return Codec({"type": "string", "format": name}, lambda value: parse(_str(value)))


_ANY = Codec({}, lambda value: value)
_SIMPLE: dict[Any, Codec] = {
    Any: _ANY,
    object: _ANY,
    types.NoneType: Codec({"type": "null"}, _expect(types.NoneType)),
    str: Codec({"type": "string"}, _str),
    bool: Codec({"type": "boolean"}, _expect(bool)),
    int: Codec({"type": "integer"}, _read_int),
    float: Codec({"type": "number"}, lambda value: float(value) if type(value) is int else _float(value)),
    bytes: Codec({"type": "string", "contentEncoding": "base64"}, lambda value: base64.b64decode(_str(value), validate=True)),
    datetime.datetime: _formatted("date-time", lambda text: datetime.datetime.fromisoformat(text.upper())),
    datetime.date: _formatted("date", datetime.date.fromisoformat),
    uuid.UUID: _formatted("uuid", uuid.UUID),
}
_COLLECTIONS: dict[Any, type] = {list: list, abc.Sequence: list, tuple: tuple, set: set, frozenset: frozenset, abc.Set: set}


class Compiler:
    """Makes the codecs of one schema. A class that contains itself goes into its $defs."""

    def __init__(self, *, for_output: bool) -> None:
        self._for_output = for_output
        self._open: dict[type, str] = {}
        self._recursive: set[type] = set()
        self._readers: dict[type, Reader] = {}
        self._definitions: Schema = {}

    def finish(self, schema: Schema) -> Schema:
        """Returns the whole schema, given its root."""
        return schema | {"$defs": self._definitions} if self._definitions else schema

    def compile(self, hint: Any) -> Codec:
        origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin is Annotated:
            schema, read = self.compile(args[0])
            for note in args[1:]:
                schema = schema | ({"description": note} if isinstance(note, str) else note if isinstance(note, dict) else {})
            return Codec(schema, read)
        if origin in (Required, NotRequired):
            return self.compile(args[0])
        if origin in _SIMPLE:
            return _SIMPLE[origin]
        if origin in (typing.Union, types.UnionType):
            return _union([self.compile(arg) for arg in args])
        if origin is Literal:
            return _choice(args)
        if origin is tuple and args and args[-1] is not ...:
            return _tuple([self.compile(arg) for arg in args])
        if origin in _COLLECTIONS:
            collect, item = _COLLECTIONS[origin], self.compile(args[0] if args else Any)
            return Codec({"type": "array", "items": item.schema}, lambda value: collect(map(item.read, _list(value))))
        if origin in (dict, abc.Mapping) and (not args or args[0] is str):
            item = self.compile(args[1] if args else Any)
            schema = {"type": "object", "additionalProperties": item.schema} if item.schema else {"type": "object"}
            return Codec(schema, lambda value: {key: item.read(member) for key, member in _dict(value).items()})
        if isinstance(hint, enum.EnumType):
            return _choice(list(hint))
        if dataclasses.is_dataclass(hint) or typing.is_typeddict(hint):
            return self._class(hint)
        if isinstance(hint, dataclasses.InitVar):
            return self.compile(hint.type)
        if isinstance(hint, typing.NewType):
            return self.compile(hint.__supertype__)
        if type(hint).__name__ == "TypeAliasType":  # the type statement, which Python 3.11 lacks
            return self.compile(hint.__value__)
        raise TypeError(f"{hint!r} has no JSON Schema; use JSON's own types, a dataclass, a TypedDict, an Enum or a Literal")

    def _class(self, cls: Any) -> Codec:
        if cls in self._open:
            self._recursive.add(cls)
            return Codec({"$ref": f"#/$defs/{self._open[cls]}"}, lambda value: self._readers[cls](value))
        name = self._open[cls] = f"{cls.__module__}.{cls.__qualname__}".replace("<locals>.", "")
        schema, read = self.record(_fields(cls, self._for_output), *(base.__doc__ for base in reversed(cls.__mro__)))
        del self._open[cls]
        self._readers[cls] = lambda value: cls(**read(value))
        if cls in self._recursive:
            self._definitions[name] = schema
        return Codec(schema, self._readers[cls])

    def record(self, fields: list[Field], *docstrings: str | None) -> Codec:
        """Returns the codec of an object with these fields, whose reader gives a dict. A later docstring overrides an earlier."""
        described = {name: text for docstring in docstrings for name, text in _docstring.parse(docstring)[1].items()}
        properties: Schema = {}
        readers: dict[str, Reader] = {}
        for name, hint, _, default in fields:
            schema, readers[name] = self.compile(hint)
            properties[name] = ({"description": described[name]} if name in described else {}) | schema
            if default is not None:
                with contextlib.suppress(TypeError, ValueError):  # JSON cannot hold every default, such as math.inf
                    properties[name]["default"] = loads(dumps(default))
        required = [field.name for field in fields if field.required]

        def read(value: Any) -> dict[str, Any]:
            members = {}
            for name, member in _dict(value).items():
                if name not in readers:
                    raise ValueError(f"{name} is not expected")
                try:
                    members[name] = readers[name](member)
                except (TypeError, ValueError, OverflowError) as problem:
                    raise ValueError(f"{name}: {problem}") from problem
            for name in required:
                if name not in members:
                    raise ValueError(f"{name} is missing")
            return members

        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return Codec(schema | {"required": required} if required else schema, read)


def parameters(function: Callable[..., Any], hints: dict[str, Any]) -> list[Field]:
    """Returns a handler's parameters."""
    fields = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the parameter {name} cannot be passed by name; raw_operation takes any arguments")
        required = parameter.default is parameter.empty
        fields.append(Field(name, hints.get(name, Any), required, None if required else parameter.default))
    return fields


def _fields(cls: Any, for_output: bool) -> list[Field]:
    hints = typing.get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
    if typing.is_typeddict(cls):
        # __required_keys__ cannot see into a hint that was a string.
        marks = {Required: True, NotRequired: False}
        return [Field(name, hint, marks.get(typing.get_origin(hint), name in cls.__required_keys__)) for name, hint in hints.items()]
    if for_output:  # every field is written, whatever its default
        return [Field(name, hints[name], True) for name in field_names(cls)]
    missing = dataclasses.MISSING
    return [
        Field(f.name, hints[f.name], f.default is missing and f.default_factory is missing, None if f.default is missing else f.default)
        for f in cls.__dataclass_fields__.values()  # unlike dataclasses.fields, it has each InitVar, and each ClassVar too
        if f.init and (f.name in field_names(cls) or isinstance(hints[f.name], dataclasses.InitVar))
    ]


def _union(members: list[Codec]) -> Codec:
    def read(value: Any) -> Any:
        problems = []
        for member in members:
            try:
                return member.read(value)
            except (TypeError, ValueError) as problem:
                problems.append(str(problem))
        raise ValueError("; or ".join(problems))

    return Codec({"anyOf": [member.schema for member in members]}, read)


def _choice(choices: abc.Sequence[Any]) -> Codec:
    values = loads(dumps(choices))

    def read(value: Any) -> Any:
        for choice, written in zip(choices, values, strict=True):
            if written == value and isinstance(written, bool) == isinstance(value, bool):  # in Python, True == 1
                return choice
        raise ValueError(f"expected one of {dumps(values)}")

    return Codec(({"type": "string"} if all(type(value) is str for value in values) else {}) | {"enum": values}, read)


def _tuple(items: list[Codec]) -> Codec:
    schema = {"type": "array", "prefixItems": [item.schema for item in items], "minItems": len(items), "maxItems": len(items)}
    return Codec(schema, lambda value: tuple(item.read(member) for item, member in zip(items, _list(value), strict=True)))
