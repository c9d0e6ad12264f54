import dataclasses

import wit_world
from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import shapes, words

calls: list[None] = []


class Words(exports.Words):
    def tally_words(self, q: words.Query) -> words.Tally:
        found = [word for word in q.text.split(" ") if len(word) >= (q.min_length or 1)]
        if not found:
            raise Err("no words")
        lengths = list(map(len, found))
        return words.Tally(len(found), max(found, key=len), sum(lengths) / len(found), lengths)


class Shapes(exports.Shapes):
    def reverse(self, d: shapes.Drawing) -> shapes.Drawing:
        return dataclasses.replace(d, shapes=d.shapes[::-1], seal=d.seal[::-1])

    def scale(self, s: shapes.Shape, factor: float) -> shapes.Shape:
        match s:
            case shapes.Shape_Circle(radius):
                return shapes.Shape_Circle(radius * factor)
            case shapes.Shape_Rectangle((x, y)):
                return shapes.Shape_Rectangle((x * factor, y * factor))
        return s


class WitWorld(wit_world.WitWorld):
    def count_calls(self) -> int:
        calls.append(None)
        return len(calls)
