"""The AI CPU's tasks and waits for input, in many batches and after damage."""

import struct

import pytest
from support.host import analyse, run
from synthetic.ascend import write_aicpu_tasks, write_input_waits

TASKS = "DATA_PREPROCESS.AICPU.0.slice_0"


@pytest.mark.parametrize("block", [50, 1000, 1 << 18])
def test_export_numbers_the_tasks_across_batches(tmp_path, block):
    write_aicpu_tasks(tmp_path / "in", 300)
    options = ("--plugins", "aicpu-ops", "--export", "mindspore", "-j", 3)
    run(tmp_path / "in", *options, "-o", tmp_path / "out", env={"MSPROF_BLOCK_BYTES": block})
    (file,) = tmp_path.glob("out/mindspore/*/output_data_preprocess_aicpu_0.txt")
    starts = (10**10 + 1000 * index for index in range(300))
    rows = [
        f"{i + 1} Op{i % 20} 0.015 0.005 0.009 {us}.0 {us + 9}.0" for i, us in enumerate(starts)
    ]
    assert file.read_text().splitlines()[1:] == [*rows, "AI CPU Total Time(ms): 4.500000"]


@pytest.mark.parametrize("block", [50, 1 << 18])
def test_entries_without_their_partners(tmp_path, block):
    write_aicpu_tasks(tmp_path, 5)
    entries = (tmp_path / TASKS).read_bytes().split(b"\0")
    # The first and the last task lose their Thread entry, and the third its Node entry.
    kept = (entry for index, entry in enumerate(entries) if index not in (1, 4, 9))
    (tmp_path / TASKS).write_bytes(b"\0".join(kept))
    env = {"MSPROF_BLOCK_BYTES": block}
    report = analyse(tmp_path, "--plugins", "aicpu-ops", status=3, env=env)
    assert {row["name"] for row in report["aicpu_operators"]} == {"Op1", None, "Op3"}
    assert report.one("diagnostics", severity="error")["count"] == 2


def test_binary_tasks_after_a_gap(tmp_path):
    record = struct.pack("<HHHHQQ24xQQ44xII12x", 0x5A5A, 60, 1, 2, 10, 1000, 19, 1900, 5, 15)
    (tmp_path / TASKS).write_bytes(record)
    (tmp_path / (TASKS[:-1] + "2")).write_bytes(record[77:] + record * 3)
    row = analyse(tmp_path, "--plugins", "aicpu-ops", status=3).one("aicpu_operators")
    assert (row["count"], row["total_ns"]) == (4, 60_000)


def test_a_zeroed_tail_that_begins_between_entries_is_damage(tmp_path):
    write_input_waits(tmp_path, 3)
    with open(tmp_path / "DATA_PREPROCESS.AICPUMI.0.slice_0", "ab") as file:
        file.write(bytes(4096))
    report = analyse(tmp_path, "--plugins", "aicpu-minddata", status=3)
    assert len(report["input_waits"]) == 3
    assert "zero-filled" in report.one("diagnostics")["message"]


def test_a_stored_task_that_runs_for_centuries(tmp_path):
    (tmp_path / "output_data_preprocess_aicpu_0.txt").write_text(
        "serial_number node_type_name total_time(ms) dispatch_time(ms) run_start run_end\n"
        "1 GetNext 0.1 0.3 0 9273326302854775\n"
        "2 Cast 0.2 0.1 10 20\n"
    )
    report = analyse(tmp_path, "--plugins", "aicpu-ops", status=3)
    assert report.one("aicpu_operators")["total_ns"] == 200_000
    assert "impossible" in report.one("diagnostics", severity="error", position=2)["message"]
