import datetime
import enum
import itertools
import unittest
import uuid
from dataclasses import InitVar, dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NotRequired, TypedDict

from wasmtool import _docstring, _tool, operation
from wasmtool.testing import call

_names = (f"op{n}" for n in itertools.count())


def declare(handler):
    """Returns the manifest's entry for a handler."""
    operation(name=next(_names))(handler)
    return _tool.manifest()["operations"][-1]


class Unit(enum.Enum):
    METRIC = "metric"
    IMPERIAL = "imperial"


@dataclass
class Tree:
    """A tree.

    Attributes:
        label: What it says.
    """

    label: str
    children: "list[Tree]" = field(default_factory=list)


class Point(TypedDict):
    x: float
    y: "NotRequired[float]"


class TypesTest(unittest.TestCase):
    def test_a_value_arrives_as_its_type_and_leaves_as_it_came(self):
        for hint, sent, wanted in [
            (int, 2.0, 2),
            (float, 2, 2.0),
            (bytes, "/wA=", b"\xff\x00"),
            (Unit, "metric", Unit.METRIC),
            (Literal["a", 1], 1, 1),
            (int | None, None, None),
            (datetime.date | str, "soon", "soon"),
            (datetime.date | str, "2025-01-02", datetime.date(2025, 1, 2)),
            (datetime.datetime, "2025-01-02T03:04:05+00:00", datetime.datetime(2025, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)),
            (uuid.UUID, str(uuid.UUID(int=1)), uuid.UUID(int=1)),
            (tuple[int, str], [1, "a"], (1, "a")),
            (tuple[Unit, ...], ["metric"], (Unit.METRIC,)),
            (set[int], [1], {1}),
            (dict[str, Unit], {"a": "imperial"}, {"a": Unit.IMPERIAL}),
            (Tree | Point, {"x": 1}, {"x": 1.0}),
            (Tree, {"label": "a", "children": [{"label": "b", "children": []}]}, Tree("a", [Tree("b")])),
        ]:
            with self.subTest(hint=hint):

                def typed(value: hint):
                    return {"value": value, "seen": repr(value)}

                self.assertEqual(call(declare(typed)["name"], {"value": sent}).output, {"value": sent, "seen": repr(wanted)})

    def test_the_schema_has_descriptions_defaults_and_constraints(self):
        def handler(city: Annotated[str, "Where."], days: Annotated[int, {"minimum": 1}] = 1, unit: Unit = Unit.METRIC, at: Point | None = None):
            """Tells the weather.

            Args:
                days (int): How many,
                    from today: on.
            """

        entry = declare(handler)
        point = {"type": "object", "properties": {"x": {"type": "number"}, "y": {"type": "number"}}, "additionalProperties": False}
        self.assertEqual(entry["description"], "Tells the weather.")
        self.assertEqual(entry["inputSchema"]["required"], ["city"])
        self.assertEqual(
            entry["inputSchema"]["properties"],
            {
                "city": {"type": "string", "description": "Where."},
                "days": {"type": "integer", "minimum": 1, "default": 1, "description": "How many, from today: on."},
                "unit": {"type": "string", "enum": ["metric", "imperial"], "default": "metric"},
                "at": {"anyOf": [point | {"required": ["x"]}, {"type": "null"}]},
            },
        )

    def test_a_class_that_contains_itself_is_a_reference(self):
        def handler() -> Tree: ...

        schema = declare(handler)["outputSchema"]
        name = schema["properties"]["children"]["items"]["$ref"].removeprefix("#/$defs/")
        self.assertEqual(schema["$defs"][name]["properties"]["label"], {"type": "string", "description": "What it says."})

    def test_what_is_not_an_object_goes_under_result(self):
        for hint, value, output in [(int, 1, {"result": 1}), (Point | None, {"x": 1}, {"result": {"x": 1}}), (Any, [], {"result": []}), (None, None, {})]:

            def handler() -> hint:
                return value  # noqa: B023

            self.assertEqual(call(declare(handler)["name"]).output, output)

    def test_a_bad_argument_is_named(self):
        def handler(tree: Tree): ...

        error = call(declare(handler)["name"], {"tree": {"label": 1}}).error
        self.assertEqual((error.code, error.message), ("invalid_input", "tree: label: expected str, got int"))

    def test_a_handler_that_cannot_work_is_refused(self):
        def odd(value: complex): ...
        def loose(**values): ...
        async def waits(): ...

        for handler, words in [(odd, "has no JSON Schema"), (loose, "cannot be passed by name"), (waits, "no event loop")]:
            self.assertRaisesRegex(TypeError, words, declare, handler)

    def test_each_style_of_docstring(self):
        for section in [
            "Args:\n    a: One\n        two.\n    b (str): Three.\n\nReturns:\n    c: No.",
            "Parameters\n----------\na : int\n    One\n    two.\nb\n    Three.\n\nReturns\n-------\nc : int\n    No.",
            ":param a: One\n    two.\n:type a: int\n:param str b: Three.\n:returns: No.",
        ]:
            self.assertEqual(_docstring.parse(f"Does it.\n\nWell.\n\n{section}"), ("Does it.\n\nWell.", {"a": "One two.", "b": "Three."}))

    def test_an_init_var_is_an_argument_and_no_part_of_the_output(self) -> None:
        @dataclass
        class Price:
            dollars: InitVar[float]
            per_dollar: "InitVar[int]" = 100
            currency: ClassVar[str] = "USD"
            cents: int = field(init=False)

            def __post_init__(self, dollars: float, per_dollar: int) -> None:
                self.cents = round(dollars * per_dollar)

        def handler(price: Price) -> Price:
            return price

        entry = declare(handler)
        takes = entry["inputSchema"]["properties"]["price"]
        self.assertEqual(takes["properties"], {"dollars": {"type": "number"}, "per_dollar": {"type": "integer", "default": 100}})
        self.assertEqual(call(entry["name"], {"price": {"dollars": 1.5}}).output, {"cents": 150})

    def test_numpy_parameters_may_share_a_description(self) -> None:
        self.assertEqual(_docstring.parse("Parameters\n----------\nx, y : int, optional\n    A side.")[1], {"x": "A side.", "y": "A side."})

    def test_a_later_section_does_not_replace_a_description(self) -> None:
        for docstring in [
            "Does it.\n\nArgs:\n    city: Where.\n\nExample:\n    city: Oslo",
            "Does it.\n\nParameters\n----------\ncity : str\n    Where.\n\nNotes\n-----\ncity is looked up\nin English.",
        ]:
            self.assertEqual(_docstring.parse(docstring)[1]["city"], "Where.")

    def test_an_inherited_attribute_keeps_its_description(self) -> None:
        @dataclass
        class Oak(Tree):
            """An oak.

            Attributes:
                age: In years.
            """

            age: int = 0

        def handler() -> Oak: ...

        properties = declare(handler)["outputSchema"]["properties"]
        self.assertEqual([properties[name].get("description") for name in ("label", "age")], ["What it says.", "In years."])
