'''Write a tool for wasmtool.

    from wasmtool import describe, operation

    describe("hello")

    @operation(read_only=True)
    def greet(name: str) -> dict[str, str]:
        """Greets a person."""
        return {"text": f"hello {name}"}

The modules catalog, http, kv and tools reach the host, and testing fakes it. Importing
one of the four is what lets the built tool call its host functions.
'''

from ._host import HostError, HostFunction, log, progress
from ._tool import ToolError, attach, describe, operation, raw_operation, warm_up

__all__ = [
    "HostError",
    "HostFunction",
    "ToolError",
    "attach",
    "describe",
    "log",
    "operation",
    "progress",
    "raw_operation",
    "warm_up",
]
