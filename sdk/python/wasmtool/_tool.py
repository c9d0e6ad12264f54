"""The tool's operations, as an author declares them and as a host calls them."""

import inspect
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import _docstring
from ._json import dumps, loads
from ._types import Compiler, Schema, parameters

Handler = TypeVar("Handler", bound=Callable[..., Any])


class ToolError(Exception):
    """A failure for the caller. The code "invalid_input" is passed on; any other becomes the toolCode of a tool_error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


_about: dict[str, Any] = {"name": "tool"}
_entries: list[dict[str, Any]] = []  # the manifest's operations
_handlers: dict[str, Callable[[str], str]] = {}
_warm_ups: list[Callable[[], object]] = []
_attached: list[dict[str, Any]] = []


def describe(name: str, *, version: str | None = None, description: str | None = None) -> None:
    """Names the tool."""
    _about.update(name=name, version=version, description=description)


@overload
def operation(handler: Handler, /) -> Handler: ...
@overload
def operation(*, name: str | None = None, read_only: bool = False) -> Callable[[Handler], Handler]: ...
def operation(handler: Any = None, /, *, name: str | None = None, read_only: bool = False) -> Any:
    """Makes a function an operation. Its type hints give the schemas, and its docstring the descriptions.

    A dataclass, TypedDict or dict that it returns is the output, and None is an empty
    one. Any other value goes under "result". read_only says that it changes nothing.
    """
    if handler is None:
        return lambda handler: _add_typed(handler, name, read_only)
    if not callable(handler):
        raise TypeError(f"write the name as a keyword: @operation(name={handler!r})")
    return _add_typed(handler, name, read_only)


def _add_typed(handler: Handler, name: str | None, read_only: bool) -> Handler:
    hints = typing.get_type_hints(handler, include_extras=True)
    compiler = Compiler(for_output=False)
    schema, read = compiler.record(parameters(handler, hints), handler.__doc__)
    output_schema, wraps = _output_schema(hints.get("return", Any))

    def run(arguments: str) -> str:
        try:
            values = read(loads(arguments))
        except ValueError as problem:
            raise ToolError("invalid_input", str(problem)) from problem
        result = handler(**values)
        output = "{}" if result is None and not wraps else dumps(result)
        return f'{{"result":{output}}}' if wraps or output[0] != "{" else output

    _add(handler, run, name, read_only, compiler.finish(schema), output_schema)
    return handler


def _output_schema(hint: Any) -> tuple[Schema | None, bool]:
    """Also reports whether the schema has the value under "result"."""
    if hint in (Any, types.NoneType):
        return None, False
    compiler = Compiler(for_output=True)
    schema = compiler.compile(hint).schema
    if schema.get("type") == "object":
        return compiler.finish(schema), False
    return compiler.finish({"type": "object", "properties": {"result": schema}, "required": ["result"]}), True


def raw_operation(
    *, name: str | None = None, read_only: bool = False, input_schema: Schema | None = None, output_schema: Schema | None = None
) -> Callable[[Handler], Handler]:
    """Makes an operation of a function that takes and returns the text of a JSON object."""

    def decorate(handler: Handler) -> Handler:
        _add(handler, handler, name, read_only, input_schema, output_schema)
        return handler

    return decorate


def _add(
    handler: Callable[..., Any], run: Callable[[str], str], name: str | None, read_only: bool, takes: Schema | None, gives: Schema | None
) -> None:
    name = name or handler.__name__
    if inspect.iscoroutinefunction(handler):
        raise TypeError(f"the handler of {name} is async, and the sandbox has no event loop; host functions block, so write a plain def")
    if name in _handlers:
        raise ValueError(f"the operation {name} is defined twice")
    _handlers[name] = run
    description = _docstring.parse(handler.__doc__)[0]
    _entries.append({"name": name, "description": description, "readOnly": read_only, "inputSchema": takes, "outputSchema": gives})


def warm_up(work: Handler) -> Handler:
    """Has a function run once when the host loads the tool, before the snapshot.

    Use a library there, so that calls do not repeat what it sets up on first use. It sees
    the granted environment variables, and every host function is denied.
    """
    _warm_ups.append(work)
    return work


def attach(block: dict[str, Any]) -> None:
    """Adds a block from the module content to the response of the call in progress."""
    _attached.append(block)


def manifest() -> dict[str, Any]:
    return _about | {"operations": _entries}


def warm() -> None:
    while _warm_ups:
        _warm_ups.pop(0)()


def call(name: str, arguments: str) -> str:
    """Returns the response of an operation that succeeds."""
    _attached.clear()
    output = _handlers[name](arguments)
    return f'{{"output":{output},"content":{dumps(_attached)}}}' if _attached else f'{{"output":{output}}}'
