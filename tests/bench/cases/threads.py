"""Ever more threads against one, up to this machine's cores: large captures, and many ranks."""

import os
from dataclasses import replace

from bench.case import Case
from bench.cases import ascend, cann, clusters, kineto

CHOSEN = {"hwts-1g", "cann-512m", "kineto-256m", "ranks-1024"}
COUNTS = [count for count in (2, 4, 8, 16, 32, 64) if count <= len(os.sched_getaffinity(0))]
LEAST_SPEEDUP_OF_TWO = 1.7


def with_threads(case: Case, count: int) -> Case:
    return Case(f"{case.name}-j{count}", case.input, [*case.args, f"-j{count}"], case.check)


CASES: list[Case] = []
for case in (*ascend.CASES, *cann.CASES, *kineto.CASES, *clusters.CASES):
    if case.name in CHOSEN:
        one = with_threads(case, 1)
        CASES.append(one)
        for count in COUNTS:
            most = 1 / LEAST_SPEEDUP_OF_TWO if count == 2 else None
            CASES.append(replace(with_threads(case, count), against=one.name, max_against=most))
