"""The conformance tool in Python."""

import json
import logging
import os
import random
import time
from dataclasses import dataclass
from typing import Annotated

from wasmtool import (
    HostError,
    HostFunction,
    ToolError,
    attach,
    catalog,
    content,
    describe,
    http,
    kv,
    log,
    operation,
    progress,
    raw_operation,
    warm_up,
)

Int64 = Annotated[int, {"minimum": -(2**63), "maximum": 2**63 - 1}]
mirror, raw_get, raw_set = map(HostFunction, ("host.mirror", "kv.get", "kv.set"))
own_generator, seeded_generator = random.Random(), random.Random(1)
set_ups = calls = 0
warmed = ""


@warm_up
def warm():
    global warmed
    try:
        mirror()
    except HostError as error:
        warmed += f"{set_ups} {error.code}"
    if os.environ.get("DRAW"):
        random.random()


set_ups += 1
describe("conformance", version="1.2.3", description="Shows what an SDK does.")


@raw_operation(read_only=True)
def echo(arguments):
    """Returns its arguments."""
    return arguments


raw_operation(name='odd"\\é')(lambda arguments: arguments)


@dataclass
class Values:
    text: str
    whole: int
    real: float
    flag: bool
    list: list[int]


@operation
def typed(text: str, whole: Int64, real: float, flag: bool, list: list[Int64]) -> Values:
    return Values(text, whole, real, flag, list)


@operation
def fail(text: str):
    attach(content.text("dropped"))
    raise ToolError({"input": "invalid_input", "plain": "tool_error"}.get(text, text), "no good")


@operation
def panic(text: str):
    if text.startswith("eval "):  # for the tests that only this SDK has
        return eval(text.removeprefix("eval "))
    raise RuntimeError(f"panic: {text}")


@operation
def report(text: str):
    log(text, "debug")
    log(text)
    logging.getLogger(__name__).warning(text)
    logging.getLogger(__name__).critical(text)
    progress(0.5)
    progress(2, 4, text)


@operation(name="content")
def blocks(text: str):
    data = b"\xff\x00\x01"
    attach(content.text(text))
    attach(content.image("image/png", data[:1]))
    attach(content.audio("audio/wav", data[:2]))
    attach(content.resource("file:///a", text))
    attach(content.resource("file:///b", data, "font/ttf"))
    attach(content.resource_link("file:///c", "c", "text/csv"))


@operation
def system():
    return {"warmed": warmed, "random": str(random.random()), "seconds": int(time.time()), "units": os.environ.get("UNITS")}


@operation
def state():
    global calls
    calls += 1
    return {"setUps": set_ups, "calls": calls}


@operation(name="catalog")
def search(text: str = ""):
    page = catalog.search(
        query=text, service="ORDERS", verdict="known", rule_name="db", since="2020-01-01T00:00:00Z", order_by="last_seen_desc", limit=1
    )
    return {
        "total": page["total_matched"],
        "pattern": catalog.get(page["patterns"][0]["id"]),
        "absent": catalog.get("absent") is None,
        "services": len(catalog.services()),
        "service": catalog.services("orders")[0],
    }


@operation
def questions(text: str):
    query = {"until": "2025-08-01T00:00:00Z", "first_seen_since": "2020-01-01T00:00:00Z", "limit": 1}
    second = catalog.search(**query, cursor=catalog.search(**query)["next_cursor"])
    return {
        "second": second["patterns"][0]["id"],
        "last": "next_cursor" not in second,
        "hint": catalog.search(tag="absent", hint=True)["hint"],
        "match": catalog.match_line(text, service="billing", limit=1)[0]["id"],
        "service": catalog.list_services(cursor=catalog.list_services(limit=1)["next_cursor"])["services"][0]["name"],
        "named": catalog.list_services(query="BILL")["total_matched"],
    }


@operation(name="kv")
def store(text: str = ""):
    if text:  # the value is copied as text, since a float would round it
        value = raw_get.raw(json.dumps({"key": text})).partition('"value":')[2]
        raw_set.raw('{"key":"copy","value":' + value)
        kv.delete(text)
    found = bool(text) or kv.get(text, ...) is not ...
    keys, more = kv.page("p", "p1")
    return {"found": found, "keys": keys, "more": more}


@operation(name="http")
def relay(text: str = ""):
    got = http.get("https://example.com/", params={"q": text})
    body = got.content if got.content.startswith(b"\xff") else got.text
    http.post("https://example.com/", headers={"x-kind": got.headers["x-kind"]}, body=body, follow_redirects=False)
    return {"status": got.status}


raw_operation(name="host")(mirror.raw)


@raw_operation()
def tool_code(arguments):
    from wasmtool import tools

    try:
        return tools.call("tool.bare.fail", json.loads(arguments))
    except HostError as error:
        return json.dumps({"toolCode": error.tool_code})


@raw_operation(name="tools")
def nested(arguments):
    from wasmtool import tools  # the build must see this too

    listed = tools.operations()
    uses = listed[0]["uses"]
    refused, echoed = tools.call_many([("tool.bare.state", None), (uses, tools.call(uses, json.loads(arguments)))])
    return json.dumps({"listed": len(listed), "description": listed[0]["description"], "refused": refused.code, "echoed": echoed})
