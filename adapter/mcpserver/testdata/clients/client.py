"""Drives a server with the official Python client at its default settings.

Usage: client.py MODE URL, or client.py MODE COMMAND ARG..., where MODE is auto or legacy.
The server must run one call at a time.
"""

import json
import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters


async def check(client: Client) -> None:
    listed = {tool.name for tool in (await client.list_tools()).tools}
    calls = json.loads(Path(__file__).with_name("calls.json").read_text(encoding="utf-8"))
    for generator in ("zod", "pydantic", "schemars"):
        for model, arguments in calls.items():
            name = f"gen_{generator}_{model}"
            assert name in listed, name
            result = await client.call_tool(name, arguments)
            assert result.structured_content == arguments, (name, result)

    # Quotes swell most when they are escaped, and the others can pass for line ends.
    for text, times in (("\u2028\x85", 1), ('"', 65_000), ("x", 550_000), ("x", 5_000_000)):
        result = await client.call_tool("test_repeat", {"text": text, "times": times})
        assert result.structured_content == {"text": text * times}, (text, times)

    with anyio.move_on_after(1) as scope:
        await client.call_tool("test_spin", {})
    assert scope.cancelled_caught
    result = await client.call_tool("test_add", {"a": 1, "b": 2})
    assert result.structured_content == {"total": 3}, f"the canceled call still runs: {result}"


async def main(mode: str, target: str, *args: str) -> None:
    server = StdioServerParameters(command=target, args=list(args), env=dict(os.environ)) if args else target
    async with Client(server, mode=mode) as client:
        await check(client)
    print("all passed")


anyio.run(main, *sys.argv[1:])
