"""The manual's commands run, and its links lead somewhere."""

import gzip
import re
import shlex
import subprocess
import sys

import pytest
from support.host import COMMAND, ROOT, environment, run
from synthetic import ascend, cann, gpu, memory_plan
from synthetic.job import write_job
from synthetic.training import Job

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The packaging tests run these pages' commands, which need an installation.
NEED_AN_INSTALLATION = {"installing.md", "plugins.md"}


def blocks(page):
    found = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [block for block in found if re.search("^msprof-host ", block, re.MULTILINE)]


def make_traces(folder):
    write_job(folder, Job(ranks=6, steps=6, layers=2))
    first = min(folder.iterdir())
    if first.name != "rank0.json.gz":
        (folder / "rank0.json.gz").write_bytes(gzip.compress(first.read_bytes()))
        first.unlink()


def make_profiler(folder):
    folder.mkdir()
    ascend.write_task_log(folder, 20_000, operators=20)
    gpu.write_gpu_events(folder, device=1)
    memory_plan.write_plan(folder)
    (folder / "dynamic_shape_info_1.json").write_text('{"operator": {}, "kernel": {}}')


INPUTS = {
    " traces/": lambda here: make_traces(here / "traces"),
    " yesterday/": lambda here: [make_traces(here / day) for day in ("yesterday", "today")],
    " profiler/": lambda here: make_profiler(here / "profiler"),
    " job/": lambda here: cann.write_rank(here / "job"),
    "query out ": lambda here: run(here / "traces", "-o", here / "out"),
}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.name not in NEED_AN_INSTALLATION],
    ids=lambda page: page.name,
)
def test_the_commands_on_a_page_succeed(page, tmp_path):
    script = "".join(blocks(page))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for mention, make in INPUTS.items():
        if mention in script:
            make(tmp_path)
    programs = {"msprof-host": shlex.join(COMMAND), "python3": f"{sys.executable} -B"}
    prelude = "".join(f'{name}() {{ {command} "$@"; }}\n' for name, command in programs.items())
    done = subprocess.run(
        ["bash", "-ec", prelude + script], cwd=tmp_path, env=environment(), capture_output=True
    )
    assert done.returncode == 0 and done.stdout, done.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
