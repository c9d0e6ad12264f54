import math
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wasmtool._imports import Archive
from wasmtool._types import Compiler, Field


class Files:
    @dataclass
    class Node:
        children: "list[Files.Node]"


class Staff:
    @dataclass
    class Node:
        reports: "list[Staff.Node]"


class Edges(unittest.TestCase):
    def test_classes_of_one_name_keep_their_own_definitions(self) -> None:
        compiler = Compiler(for_output=False)
        schema = compiler.finish(compiler.compile(Files.Node | Staff.Node).schema)
        self.assertEqual([list(definition["properties"]) for definition in schema["$defs"].values()], [["children"], ["reports"]])

    def test_a_choice_tells_booleans_from_numbers(self) -> None:
        compiler = Compiler(for_output=False)
        self.assertIs(type(compiler.compile(Literal[False] | int).read(0)), int)
        self.assertIs(compiler.compile(Literal[0, 1] | bool).read(True), True)
        self.assertIs(type(compiler.compile(Literal[1, 2]).read(2.0)), int)

    def test_a_default_that_json_cannot_hold_is_left_out(self) -> None:
        for default in (math.inf, object()):
            schema, read = Compiler(for_output=False).record([Field("most", float, False, default)], None)
            self.assertEqual(schema["properties"], {"most": {"type": "number"}})
            self.assertEqual(read({}), {})

    def test_a_package_keeps_modules_named_like_unwanted_ones(self) -> None:
        kept = {"turtle": False, "graph.__init__": True, "graph.turtle": True, "graph.test": True, "graph.tests.__init__": False}
        archive = Archive()
        with tempfile.TemporaryDirectory() as directory:
            for name in kept:
                file = Path(directory, name.replace(".", "/") + ".py")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
            archive.add(directory)
        self.assertEqual({name: archive.find_spec(name.removesuffix(".__init__")) is not None for name in kept}, kept)
