"""Calls a component in wasmtime's own component runtime, in a new instance each time.

Usage: oracle.py COMPONENT COMPILER. Each line of input is {"interface", "function", "with"}.
Each line of output has the "result", the "err" or the "trap", and the "seconds" that the
instance and the call took. Values are in wasmtool's JSON form.
"""

import base64
import json
import math
import sys
import time
from typing import Any

import wasmtime
from wasmtime import component as c

# The binding otherwise leaves out a variant's tag where Python's types tell the cases apart.
c._types.VariantLikeType._tagged = lambda _: True


def is_bytes(of: Any) -> bool:
    return isinstance(of, c.ListType) and isinstance(of.element, c.U8)


def from_json(of: Any, value: Any) -> Any:
    match of:
        case c.F32() | c.F64():
            return float(value)
        case c.ListType():
            return base64.b64decode(value) if is_bytes(of) else [from_json(of.element, item) for item in value]
        case c.TupleType():
            return tuple(map(from_json, of.elements, value))
        case c.RecordType():
            record = c.Record()
            for name, field in of.fields:
                setattr(record, name, from_json(field, value.get(name)))
            return record
        case c.FlagsType():
            return set(value)
        case c.OptionType():
            tag, payload = "none" if value is None else "some", value
        case c.ResultType():
            [(tag, payload)] = value.items()
        case c.VariantType():
            tag, payload = value["tag"], value.get("val")
        case _:
            return value
    return c.Variant(tag, from_json(dict(of._cases())[tag], payload))


def to_json(of: Any, value: Any) -> Any:
    match of:
        case c.F32() | c.F64():
            return value if math.isfinite(value) else json.dumps(value)
        case c.ListType():
            return base64.b64encode(value).decode() if is_bytes(of) else [to_json(of.element, item) for item in value]
        case c.TupleType():
            return list(map(to_json, of.elements, value))
        case c.RecordType():
            return {name: to_json(field, getattr(value, name)) for name, field in of.fields}
        case c.FlagsType():
            return [name for name in of.names if name in value]
        case c.OptionType() | c.ResultType() | c.VariantType():
            case = dict(of._cases())[value.tag]
            payload = to_json(case, value.payload)
            if isinstance(of, c.VariantType):
                return {"tag": value.tag} | ({} if case is None else {"val": payload})
            return {value.tag: payload} if isinstance(of, c.ResultType) else payload
    return value


def answer(engine: wasmtime.Engine, linker: c.Linker, component: c.Component, call: dict[str, Any]) -> dict[str, Any]:
    interface = component.get_export_index(call["interface"]) if call["interface"] else None
    export = component.get_export_index(call["function"], interface)
    began = time.perf_counter()
    store = wasmtime.Store(engine)
    store.set_wasi(wasmtime.WasiConfig())
    function = linker.instantiate(store, component).get_func(store, export)
    seconds = time.perf_counter() - began

    signature = function.type(store)
    arguments = [from_json(of, call["with"].get(name)) for name, of in signature.params]
    began = time.perf_counter()
    try:
        value = function(store, *arguments)
    except wasmtime.WasmtimeError as error:
        return {"trap": str(error)}
    store.close()
    seconds += time.perf_counter() - began

    key, result = "result", to_json(signature.result, value)
    if isinstance(signature.result, c.ResultType):
        key, result = ("result", result["ok"]) if "ok" in result else ("err", result["err"])
    return {key: result, "seconds": seconds}


def main(path: str, compiler: str) -> None:
    config = wasmtime.Config()
    if compiler == "winch":  # which the binding has no name for
        wasmtime._ffi.wasmtime_config_strategy_set(config.ptr(), 2)
    engine = wasmtime.Engine(config)
    linker = c.Linker(engine)
    linker.add_wasip2()
    linker.add_wasi_http()  # which JavaScript's engine imports
    component = c.Component.from_file(engine, path)
    for line in sys.stdin:
        print(json.dumps(answer(engine, linker, component, json.loads(line))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
