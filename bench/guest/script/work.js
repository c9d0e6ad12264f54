// The computing that a tool on QuickJS and Node both do. Each function returns a number.

/** @type {(n: number) => number} */
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));

export const work = {
  fib: () => fib(25),
  sort: () => Array.from({ length: 20_000 }, (_, n) => (n * 7919) % 20_011).sort((a, b) => a - b)[10_000],
  rows() {
    const text = JSON.stringify(Array.from({ length: 1000 }, (_, id) => ({ id, line: `user=${id} connection refused by db-${id % 7}` })));
    return JSON.parse(text).filter((/** @type {{line: string}} */ row) => /refused by db-[0-3]$/.test(row.line)).length;
  },
};
