"""Two threads against one, on one large capture of each back end."""

from dataclasses import replace

from bench.case import Case
from bench.cases import ascend, cann, kineto

CHOSEN = {"hwts-1g", "cann-512m", "kineto-256m"}
LEAST_SPEEDUP = 1.7


def with_threads(case: Case, count: int) -> Case:
    return Case(f"{case.name}-j{count}", case.input, [*case.args, f"-j{count}"], case.check)


CASES: list[Case] = []
for case in (*ascend.CASES, *cann.CASES, *kineto.CASES):
    if case.name in CHOSEN:
        one, two = with_threads(case, 1), with_threads(case, 2)
        CASES += [one, replace(two, against=one.name, max_against=1 / LEAST_SPEEDUP)]
