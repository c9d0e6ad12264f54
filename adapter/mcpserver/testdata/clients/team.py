"""Logs in and approves calls with the official Python client.

Usage: team.py MODE URL, or team.py MODE COMMAND ARG..., where MODE is auto or legacy.
The caller may use only test_add, which needs approval.
"""

import os
import sys

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitRequestParams, ElicitResult

answers = ["accept", "decline"]


async def ask(_context: object, params: ElicitRequestParams) -> ElicitResult:
    assert '"a": 20' in params.message, params.message
    return ElicitResult(action=answers.pop(0))


async def main(mode: str, target: str, *args: str) -> None:
    async with anyio.create_task_group() as tabs, httpx2.AsyncClient(follow_redirects=True) as browser:

        async def open_url(url: str) -> None:
            tabs.start_soon(browser.get, url)

        async with httpx2.AsyncClient(auth=BrowserAuth("test", open_url=open_url), timeout=60) as http:
            if args:
                server = StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
            else:
                server = streamable_http_client(target, http_client=http)
            async with Client(server, mode=mode, elicitation_callback=ask) as client:
                assert [tool.name for tool in (await client.list_tools()).tools] == ["test_add"]
                approved = await client.call_tool("test_add", {"a": "20", "b": 22})
                assert approved.structured_content == {"total": 42}, approved
                declined = await client.call_tool("test_add", {"a": 20, "b": 22})
                assert declined.is_error, declined
                assert "was not approved" in declined.content[0].text, declined
    print("all passed")


anyio.run(main, *sys.argv[1:])
