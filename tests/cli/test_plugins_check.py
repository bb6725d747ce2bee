"""`plugins check` passes every built-in plugin, and each check finds the flaw that it is for."""

import json
from fnmatch import fnmatch

import pytest
from support.host import BUILD, ROOT, run
from synthetic import ascend, cann, cluster_files, gpu, memory_plan, minddata
from synthetic.job import write_job
from synthetic.training import Job

CHECKS = "abi symbols declarations tables options threads empty-input cut-input".split()
TEST_PLUGINS = BUILD / "tests" / "plugins"


def check(plugin, *args, **options):
    """The result and the detail of each check."""
    lines = run("plugins", "check", plugin, *args, **options).stdout.splitlines()
    found = {
        name: (result, detail) for result, name, detail in (x.split(None, 2) for x in lines[:-1])
    }
    assert list(found) == CHECKS
    return found


def other_than_passes(found):
    return {name: result for name, (result, _) in found.items() if result != "pass"}


def write_ascend(folder):
    job = folder / "JOB1"
    ascend.write_task_log(job, 20_000, operators=20, streams=2)
    ascend.write_input_waits(job, 20)
    ascend.write_aicpu_tasks(job, 20)
    ascend.write_step_marks(job, 5, collectives=2)
    (folder / "profiler_info_0.json").write_text('{"rank_id": 0, "ms_version": "2.0.0"}')


def write_gpu(folder):
    shape = gpu.Shape(steps=3, operators=8, name_length=20)
    gpu.write_gpu_events(folder, shape)
    gpu.write_cpu_events(folder, shape)
    gpu.write_gpu_tables(folder, shape)
    minddata.write_host_queue(folder, [0, 1, 2, 0])
    minddata.write_device_queue(folder, [0, 1, 2, 0])
    minddata.write_pipeline(folder, [("Batch", [0, 1, 0]), ("Map", [4, 4, 3])])
    memory_plan.write_plan(folder, nodes=10)
    cluster_files.write_hccl(folder, steps=2, operators=3, rank=1)
    write_other_gpu_files(folder)


def write_other_gpu_files(folder):
    header = "tid,pid,parent_pid,module_name,event,stage,level,start_end,custom_info,"
    header += "memory_usage(kB),time_stamp(us)"
    gpu.write_lines(
        folder / "host_info" / "host_info_0.csv",
        [header, "1,9,8,GPU,Compile,Fuse,1,0,,0,10", "1,9,8,GPU,Compile,Fuse,1,1,,0,50"],
    )
    entry = {"op_name": "Add-op1", "op_type": "Add", "dur": 2.5, "shape_info": ["[32, 1]"]}
    steps = {"operator": {"1": [entry]}, "kernel": {"1": [entry]}}
    (folder / "dynamic_shape_info_0.json").write_text(json.dumps(steps))


def write_cann(folder):
    sources = ("table", "timeline", "communication", "memory")
    for rank in range(2):
        cann.write_rank(folder, cann.Shape(tasks=60, tasks_per_step=20), sources, rank)


def write_pytorch(folder):
    write_job(folder, Job(ranks=3, steps=4, layers=2, slow_rank=1, slowdown=0.3))


# The first match counts.
SAMPLES = {
    write_ascend: "ascend-* aicpu-* op-shapes step-trace run-info",
    write_gpu: "gpu-* cpu-ops dynamic-shapes host-info input-pipeline memory-plan cluster-files",
    write_cann: "cann* memory slow-links",
    write_pytorch: "*",
}


@pytest.mark.parametrize("name", sorted(p.stem for p in (BUILD / "plugins").glob("*.so")))
def test_built_in_plugin_passes(name, tmp_path):
    write = next(w for w, globs in SAMPLES.items() if any(fnmatch(name, g) for g in globs.split()))
    write(tmp_path)
    found = check(BUILD / "plugins" / f"{name}.so", "--input", tmp_path, status=None)
    assert other_than_passes(found) == {}, found


@pytest.mark.parametrize(
    "name, sample",
    [("cpp-reader", "cpp-reader"), ("c-reader", "c-reader"), ("tiny-kernels", "c-reader")],
)
def test_example_passes(name, sample):
    examples = BUILD / "examples"
    sample = ROOT / "examples" / sample / "sample"
    found = check(examples / f"{name}.so", "--input", sample, "--plugin-path", examples)
    assert other_than_passes(found) == {}


@pytest.fixture
def sample(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    (folder / "fault.here").write_text("a line of text\n" * 101)
    return folder


@pytest.mark.parametrize(
    "plugin, name, result, words",
    [
        ("newer-minor", "abi", "FAIL", "1.99"),
        ("fault-load-crash", "abi", "CRASH", "signal 11"),
        ("careless-symbols", "symbols", "FAIL", "stray_line_count"),
        ("careless-default", "declarations", "FAIL", "'scale'"),
        ("dependant", "declarations", "FAIL", "'faults'"),
        ("careless-column", "tables", "FAIL", "not declared"),
        ("careless-idle", "tables", "FAIL", "line_counts"),
        ("fault-print", "tables", "FAIL", "standard output"),
        ("fault-exit", "tables", "CRASH", "without a result"),
        ("fault-discover-crash", "tables", "CRASH", "signal 11"),
        ("careless-help", "options", "FAIL", "no help"),
        ("careless-option", "options", "CRASH", "scale=0"),
        ("careless-threads", "threads", "FAIL", "line_counts.lines"),
        ("careless-batches", "threads", "FAIL", "line_counts.lines"),
        ("careless-empty", "empty-input", "FAIL", "no lines"),
        ("careless-cut", "cut-input", "CRASH", "fault.here cut to 757 bytes"),
    ],
)
def test_flaw_fails_its_check_alone(plugin, name, result, words, sample):
    found = check(TEST_PLUGINS / f"{plugin}.so", "--input", sample, status=3)
    assert {k: v for k, v in other_than_passes(found).items() if v != "skip"} == {name: result}
    assert words in found[name][1]


def test_hang_is_ended(sample):
    found = check(TEST_PLUGINS / "fault-load-hang.so", "--timeout", 1, status=3)
    assert found["abi"] == ("CRASH", "timed out after 1 s (see --timeout)")


def test_sample_is_untouched_and_copies_are_removed(sample, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    for plugin, status in [("careless-none", 0), ("careless-cut", 3)]:
        env = {"TMPDIR": scratch}
        check(TEST_PLUGINS / f"{plugin}.so", "--input", sample, status=status, env=env)
        assert (sample / "fault.here").read_text() == "a line of text\n" * 101
        assert list(scratch.iterdir()) == []


def test_without_a_sample_the_rest_is_skipped():
    found = check(TEST_PLUGINS / "careless-none.so")
    assert other_than_passes(found) == dict.fromkeys(CHECKS[3:], "skip")
    assert "--input" in found["tables"][1]


def test_sample_that_it_does_not_read_is_no_pass(sample):
    found = check(BUILD / "plugins" / "kineto.so", "--input", sample, status=3)
    assert found["tables"][0] == "FAIL"


@pytest.mark.parametrize("size", [0, 40, 3000])
def test_cut_off_library(size, tmp_path):
    (tmp_path / "cut.so").write_bytes((TEST_PLUGINS / "careless-none.so").read_bytes()[:size])
    found = check(tmp_path / "cut.so", status=3)
    assert found["abi"][0] != "pass" and found["symbols"][0] == "FAIL"


def test_missing_file_or_sample_is_wrong_usage(tmp_path):
    assert "NAME.so" in run("plugins", "check", tmp_path / "none.so", status=2).stderr
    run("plugins", "check", TEST_PLUGINS / "careless-none.so", "--input", tmp_path / "x", status=2)
