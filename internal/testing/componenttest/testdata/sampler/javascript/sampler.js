export const words = {
  tallyWords({ text, minLength }) {
    const size = (word) => [...word].length;
    const found = text.split(" ").filter((word) => size(word) >= (minLength || 1));
    if (found.length === 0) throw "no words";
    const lengths = new Uint32Array(found.map(size));
    return {
      words: found.length,
      longest: found.reduce((best, word) => (size(word) > size(best) ? word : best)),
      mean: lengths.reduce((sum, length) => sum + length) / found.length,
      lengths,
    };
  },
};

export const shapes = {
  reverse: (d) => ({ ...d, shapes: d.shapes.reverse(), seal: d.seal.reverse() }),
  scale({ tag, val }, factor) {
    if (tag === "circle") return { tag, val: val * factor };
    if (tag === "rectangle") return { tag, val: val.map((side) => side * factor) };
    return { tag, val };
  },
};

let calls = 0;
export const countCalls = () => ++calls;
