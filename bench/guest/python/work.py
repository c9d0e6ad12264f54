"""The computing that the tool and CPython both do. Run, it prints one result and its mean time in seconds."""

import json
import re
import sys
import timeit


def _fib(n: int) -> int:
    return n if n < 2 else _fib(n - 1) + _fib(n - 2)


def fib() -> int:
    return _fib(25)


def sort() -> int:
    return sorted((n * 7919) % 20_011 for n in range(20_000))[10_000]


_REFUSED = re.compile(r"refused by db-[0-3]$")


def rows() -> int:
    text = json.dumps([{"id": n, "line": f"user={n} connection refused by db-{n % 7}"} for n in range(1000)])
    return sum(1 for row in json.loads(text) if _REFUSED.search(row["line"]))


if __name__ == "__main__":
    run = globals()[sys.argv[1]]
    print(run(), timeit.timeit(run, number=30) / 30)
