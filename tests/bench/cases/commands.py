"""Shards and their merge, and the `plugins` subcommands."""

import re

from bench.case import Case, Outcome
from bench.cases import clusters, kineto

PLAIN = {case.name: case for case in (*clusters.CASES, *kineto.CASES)}


def shard(index: int) -> list[str]:
    return ["{input}", "--shard", f"{index}/2", "-o", "{output}"]


def merge(plain: Case) -> Case:
    args = ["merge", "{output}", "--json"]
    name = "merge-" + plain.name.removeprefix("kineto-")
    return Case(name, plain.input, args, plain.check, prepare=[shard(0), shard(1)])


def prints(name: str, plain: str, args: list[str], pattern: str) -> Case:
    def check(outcome: Outcome) -> None:
        assert re.search(pattern, outcome.stdout)

    return Case(name, PLAIN[plain].input, args, check)


CHECK = ["plugins", "check", "{plugins}/kineto.so", "--input", "{input}"]
PASSED = "8 passed, 0 skipped, 0 failed"
CASES = [
    *(merge(PLAIN[name]) for name in ("kineto-2m", "ranks-1024", "kineto-million-names")),
    prints("shard-2m", "kineto-2m", shard(0), ": 1 captures analysed"),
    prints("shard-ranks-1024", "ranks-1024", shard(0), ": 512 captures analysed"),
    prints("plugins-list", "kineto-2m", ["plugins", "list"], r"\nkineto +on "),
    prints("plugins-info", "kineto-2m", ["plugins", "info", "kineto"], r"role +reader"),
    prints("plugins-check-2m", "kineto-2m", CHECK, PASSED),
    prints("plugins-check-minified", "kineto-minified", CHECK, PASSED),
]
