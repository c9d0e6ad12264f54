"""Runs the conformance tool, which the test's caller puts on the path, under the fake host."""

import unittest

from wasmtool import HostError, http, kv, operation, tools
from wasmtool.testing import call, fake_kv

import tool  # noqa: F401


@operation
def count() -> list[str]:
    kv.set("n", kv.get("n", 0) + 1)
    kv.set("null", None)
    kv.delete("gone")
    return list(kv.keys("n"))


@operation
def send():
    return http.post("http://127.0.0.1/?a=1#top", params={"b": ["x y", 2], "c": None}, json={"é": 1}).json()


@operation
def tool_codes() -> list[str | None]:
    return [failure.tool_code for failure in tools.call_many([("tool.notes.get", None), ("tool.notes.delete", None)])]


class FakeHostTest(unittest.TestCase):
    def test_a_function_with_no_fake_is_denied(self):
        for name in ["kv", "http", "tools", "catalog", "host"]:
            self.assertEqual(call(name).error.code, "denied")

    def test_the_error_of_a_fake_is_passed_on(self):
        def down(_):
            raise HostError("unavailable", "down")

        self.assertEqual(call("host", {}, {"host.mirror": down}).error.code, "unavailable")

    def test_a_bug_is_raised(self):
        self.assertRaisesRegex(RuntimeError, "panic: lost", call, "panic", {"text": "lost"})

    def test_the_warm_up_runs_once_with_nothing_granted(self):
        self.assertEqual(call("system", {}, {"host.mirror": dict}).output["warmed"], "1 denied")

    def test_the_store_is_a_dict(self):
        store = {"n": 2**60, "gone": 1}
        self.assertEqual(call("count", {}, fake_kv(store)).output, {"result": ["n", "null"]})
        self.assertEqual(store, {"n": 2**60 + 1, "null": None})

    def test_keys_follows_the_pages(self):
        pages = {None: {"keys": ["n1"], "more": True}, "n1": {"keys": ["n2"], "more": False}}
        fakes = fake_kv({}) | {"kv.list": lambda request: pages[request.get("after")]}
        self.assertEqual(call("count", {}, fakes).output, {"result": ["n1", "n2"]})

    def test_a_request_with_a_query_and_json(self):
        result = call("send", {}, {"http.request": lambda _: {"status": 200, "body": '\ufeff{"ok":true}'}})
        sent = {"method": "POST", "url": "http://127.0.0.1/?a=1&b=x%20y&b=2#top", "headers": {"content-type": "application/json"}, "body": '{"é":1}'}
        self.assertEqual((result.output, result.requests), ({"ok": True}, [("http.request", sent)]))

    def test_call_many_gives_the_other_tools_own_code(self) -> None:
        errors = [{"code": "tool_error", "message": "gone", "toolCode": "not_found"}, {"code": "denied", "message": "no"}]
        result = call("tool_codes", {}, {"tools.call_many": lambda _: {"results": [{"error": error} for error in errors]}})
        self.assertEqual(result.output, {"result": ["not_found", None]})
