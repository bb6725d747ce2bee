"""CANN exports: sources of tasks, layouts and damage, on synthetic files."""

import gzip
import json
import os
import sqlite3
from contextlib import closing

import pytest
from support.host import analyse, run, sql
from synthetic import ascend, cann

SHAPE = cann.Shape(tasks=400, tasks_per_step=150)
TASKS = cann.make_tasks(SHAPE)
ANSWER = cann.answer(TASKS)
SOURCES = ["table", "database", "timeline"]
PROF = "PROF_000001_20251009120000000_SYNTHETICCAPTURE"
SHORT_HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"


def read(path, plugins="cann", **options):
    return analyse(path, "--plugins", plugins, **options)


def types(report, **which):
    return {row["type"]: row["total_ns"] for row in report.rows("operator_types", **which)}


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def table(tasks, device=0):
    return cann.HEADER + "\n" + "".join(cann.table_lines(tasks, device))


def exported(job, source):
    cann.write_rank(job, SHAPE, [source])
    return next(job.glob("*/ASCEND_PROFILER_OUTPUT/*"))


def change_database(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize("sources", [["table"], ["database"], ["timeline"], SOURCES])
def test_every_source_gives_the_same_answer_once(tmp_path, sources):
    cann.write_rank(tmp_path, SHAPE, sources)
    report = read(tmp_path, "cann*,breakdown")
    assert types(report) == ANSWER["types"]
    assert ANSWER["breakdown"].items() <= report.one("breakdown", step=None).items()
    for step in 1, 2, 3:
        own = cann.answer([task for task in TASKS if task.step == step])["breakdown"]
        assert own.items() <= report.one("breakdown", step=step).items()
        assert report.one("steps", step=step)["total_ns"] == own["total_ns"]
    assert report.one("operators", type="all_reduce")["name"] == "hcom_allReduce"
    assert {row["core"] for row in report["kernels"] if "Sort" in row["name"]} == {"cpu"}
    assert "192.0.2" not in report.text


@pytest.mark.parametrize(
    "sources", [["database"], ["timeline"], ["table", "database"], ["table", "timeline"]]
)
def test_tasks_are_tied_to_their_launches_and_collectives_have_sizes(tmp_path, sources):
    cann.write_rank(tmp_path, SHAPE, sources)
    rows = sql(
        tmp_path,
        """SELECT t.start_ns - h.start_ns AS delay, count(*) AS tasks, sum(t.bytes) AS moved,
                  max(t."group") AS "group", max(t.sequence) AS last
           FROM spans t JOIN spans h USING (correlation)
           WHERE t.kind IN ('compute', 'communication') AND h.kind = 'host' GROUP BY 1""",
    )
    moved = 10 * 4 * cann.ELEMENTS
    assert rows == [
        {"delay": cann.LAUNCH_LEAD_NS, "tasks": 400, "moved": moved, "group": "612", "last": 9}
    ]


def test_threads_and_isolation_do_not_change_the_report(tmp_path):
    answer = cann.write_rank(
        tmp_path, cann.Shape(tasks=20_000, shuffled=True), ["table", "database"]
    )
    report = analyse(tmp_path, "-j", 1)
    assert types(report) == answer["types"]
    assert report.text == analyse(tmp_path, "-j", 4).text == analyse(tmp_path, "--isolate").text


@pytest.mark.parametrize(
    "name, kind",
    [
        ("hcom_allGather__001_2_1", "all_gather"),
        ("hcom_reduceScatter__001_2", "reduce_scatter"),
        ("hcom_alltoallv__001_2_1", "all_to_all"),
        ("hcom_batchSendRecv__001_2_1", "send_receive"),
        ("hcom_receive__001_2_1", "receive"),
        ("hcom_reduce__001_2_1", "reduce"),
        ("hcom_scatter__001_2_1", "collective"),
    ],
)
def test_a_collective_counts_once_beside_its_twin(tmp_path, name, kind):
    rows = f"{name},N/A,HCCL,10,5\n{name}AivKernel,N/A,AI_VECTOR_CORE,10,5\n"
    rows += "xAicpuKernel,,AI_CPU,10,5\n"
    assert types(read(put(tmp_path / "kernel_details.csv", SHORT_HEADER + rows))) == {kind: 5000}


def test_a_renamed_table_is_known_by_its_header(tmp_path):
    put(tmp_path / "before.csv", table(TASKS))
    put(tmp_path / "kernel_details (1).csv", table(TASKS))
    put(tmp_path / "prices.csv", "name,price\ntea,2\n")
    report = read(tmp_path)
    assert len(report["captures"]) == 2
    assert types(report, capture=0) == types(report, capture=1) == ANSWER["types"]


@pytest.mark.parametrize("scale", [1, 1000])
def test_start_times_without_a_unit_are_read_in_the_unit_that_fits(tmp_path, scale):
    header = "Op Name,OP Type,Task Type,Task Start Time,Task Duration(us),Task Wait Time(us)\n"
    rows = [f"a,Add,AI_CORE,{(56_000_000_000 + 30 * n) * scale},20,10\n" for n in range(5)]
    report = read(put(tmp_path / "op_summary_0_1_1.csv", header + "".join(rows)), "cann,breakdown")
    assert report.one("breakdown")["total_ns"] == 140_000


def test_only_the_newest_export_of_each_slice_counts(tmp_path):
    output = tmp_path / PROF / "mindstudio_profiler_output"
    put(output / "op_summary_20250101000000.csv", table(TASKS))
    for index in range(11):
        part = table(TASKS[index::11])
        put(output / f"op_summary_slice_{index}_20250102000000.csv", table(TASKS))
        put(output / f"op_summary_slice_{index}_202501030000{index:02}.csv", part)
    assert types(read(tmp_path)) == ANSWER["types"]
    put(output / "op_summary_20250104000000.csv", table(TASKS[:9]))
    assert read(tmp_path).total("operators", "count") == 9


def test_a_missing_slice_is_reported(tmp_path):
    cann.write_slices(tmp_path, SHAPE, 4)
    next(tmp_path.rglob("*slice_2*")).unlink()
    report = read(tmp_path, status=3)
    assert report.total("operators", "count") == 300
    assert "slice" in report.errors()[0]["message"]


@pytest.mark.parametrize("with_folders", [False, True])
def test_each_device_in_a_table_is_a_capture(tmp_path, with_folders):
    other = cann.make_tasks(cann.Shape(seed=2))
    text = table(TASKS, 2) + "".join(cann.table_lines(other, 5))
    put(tmp_path / PROF / "mindstudio_profiler_output" / "op_summary_20250101000000.csv", text)
    if with_folders:
        put(tmp_path / PROF / "device_2" / "info.json.2", '{"rank_id": 10}')
        put(tmp_path / PROF / "device_5" / "info.json.5", '{"rank_id": 13}')
    report = read(tmp_path, "cann*")
    ranks = (10, 13) if with_folders else (2, 5)
    assert [(row["rank"], row["device"]) for row in report["captures"]] == list(zip(ranks, (2, 5)))
    assert types(report, rank=ranks[0]) == ANSWER["types"]
    assert types(report, rank=ranks[1]) == cann.answer(other)["types"]
    matrix = report.one("pipe_use", rank=ranks[0], type="MatMulV3", pipe="matrix")
    assert (matrix["total_ns"], matrix["share"]) == (ANSWER["types"]["MatMulV3"], 0.824)


def test_each_device_in_a_timeline_is_a_capture(tmp_path):
    events = [*cann.timeline_events(TASKS, 0), *cann.timeline_events(TASKS[:9], 1)]
    events.sort(key=lambda event: '"ph": "M"' not in event)
    put(tmp_path / "msprof_20250101000000.json", f"[{','.join(events)}]")
    report = read(tmp_path)
    assert [report.total("operators", "count", rank=rank) for rank in (0, 1)] == [400, 9]


def test_each_device_in_a_database_is_a_capture(tmp_path):
    path = tmp_path / "msprof_20250101000000.db"
    cann.write_database(path, TASKS)
    change_database(
        path, "INSERT INTO NPU_INFO VALUES (1, 'x'); UPDATE TASK SET deviceId = taskId >= 100"
    )
    report = read(tmp_path)
    assert types(report, rank=0) == cann.answer(TASKS[:100])["types"]
    assert types(report, rank=1) == cann.answer(TASKS[100:])["types"]


@pytest.mark.parametrize("root", ["w_ascend_pt", "w_ascend_ms", "renamed"])
def test_a_nested_export_is_not_counted_again(tmp_path, root):
    put(tmp_path / root / "profiler_info.json", '{"rank_id": "6"}')
    put(tmp_path / root / "ASCEND_PROFILER_OUTPUT" / "kernel_details.csv", table(TASKS))
    put(
        tmp_path / root / PROF / "mindstudio_profiler_output" / "op_summary_20250101000000.csv",
        table(TASKS),
    )
    report = read(tmp_path)
    assert report.one("captures")["rank"] == 6
    assert types(report) == ANSWER["types"]


def test_a_nested_export_stands_in_for_the_frameworks(tmp_path):
    put(tmp_path / "w_ascend_pt" / "profiler_info_3.json", "{}")
    cann.write_slices(tmp_path / "w_ascend_pt", SHAPE, 2)
    assert types(read(tmp_path), rank=3) == ANSWER["types"]


@pytest.mark.parametrize(
    "root, command",
    [
        ("", "msprof --export=on"),
        ("w_ascend_pt", "torch_npu.profiler"),
        ("w_ascend_ms", "mindspore.profiler"),
    ],
)
def test_a_raw_folder_gets_the_command_that_exports_it(tmp_path, root, command):
    put(tmp_path / root / PROF / "device_0" / "data" / "stars_soc.data.0.slice_0", "x" * 64)
    assert command in run(tmp_path, status=2).stderr
    cann.write_rank(tmp_path, SHAPE)
    assert command in read(tmp_path).one("diagnostics", severity="warning")["message"]


def test_iterations_of_a_graph_are_steps(tmp_path):
    text = (
        "Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),Model ID,"
        "Reduce Start(us),Reduce Duration(us),Reduce Start(us),Reduce Duration(us)\n"
        "1,101,140,150,50,1,120,2,130,2\n2,162,190,205,45,1,170,2,180,2\n"
    )
    for iteration in 1, 2:
        put(tmp_path / PROF / "device_0" / "summary" / f"step_trace_0_1_{iteration}.csv", text)
    columns = "total_ns", "interval_ns", "forward_backward_ns", "tail_ns"
    steps = [[row[column] for column in columns] for row in read(tmp_path)["steps"]]
    assert steps == [[50_000, None, 39_000, 10_000], [45_000, 12_000, 28_000, 15_000]]


def test_task_times_are_the_last_resort_and_control_tasks_are_not_compute(tmp_path):
    text = (
        "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)\n"
        "0,aclnnAdd_AddAiCore_Add,AI_VECTOR_CORE,2,1,3.5,10\n0,N/A,EVENT_WAIT,2,2,9,14\n"
    )
    assert types(read(put(tmp_path / "task_time_20250101000000.csv", text))) == {"Add": 3500}


def test_a_database_is_left_untouched_wherever_it_lies(tmp_path):
    path = exported(tmp_path / "50% of ?#训练", "database")
    change_database(path, "PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert types(read(tmp_path, "cann*")) == ANSWER["types"]
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before
    path.with_suffix(".db.gz").write_bytes(gzip.compress(before))
    path.unlink()
    assert types(read(tmp_path)) == ANSWER["types"]


def test_a_database_may_lack_tables_and_rename_columns(tmp_path):
    change_database(
        exported(tmp_path, "database"),
        """DROP TABLE COMMUNICATION_OP; DROP TABLE STEP_TIME; DROP TABLE NPU_INFO;
           DROP TABLE CANN_API; ALTER TABLE COMPUTE_TASK_INFO RENAME blockDim TO blockNum""",
    )
    report = read(tmp_path, "cann*")
    assert report.total("operators", "count") == 390
    assert {row["block"] for row in report["kernels"]} == {"40"}


def test_groups_come_from_the_database_where_there_is_no_metadata_file(tmp_path):
    groups = json.dumps(
        {"group_name_0": {"group_name": "pp", "group_rank": 1, "global_ranks": [4, 0]}}
    )
    change_database(
        exported(tmp_path, "database"),
        f"CREATE TABLE META_DATA (name, value);"
        f"INSERT INTO META_DATA VALUES ('parallel_group_info', '{groups}')",
    )
    report = read(tmp_path)
    assert report.one("groups", group="612")["ranks"] == "4,0"
    assert report.one("run_info", key="pipeline_stage")["value"] == "1"


@pytest.mark.parametrize("damage", ["garbage", "fifo"])
def test_a_broken_database_yields_to_the_timeline(tmp_path, damage):
    path = exported(tmp_path, "timeline").with_name("ascend_pytorch_profiler_0.db")
    os.mkfifo(path) if damage == "fifo" else path.write_text("not a database" * 20)
    assert types(read(tmp_path, "cann*", status=3)) == ANSWER["types"]


@pytest.mark.parametrize("source", [*SOURCES, "communication"])
def test_a_cut_file_keeps_what_is_whole_and_reports_the_loss(tmp_path, source):
    path = exported(tmp_path, source)
    whole = path.read_bytes()
    for percent in 3, 41, 77, 99:
        path.write_bytes(whole[: len(whole) * percent // 100])
        report = read(tmp_path, "cann*", status=3)
        assert not report.rows("plugin_runs", status="failed")
        if source == "communication" and percent > 3:
            assert 0 < report.one("transports")["count"] < ANSWER["collectives"]
        elif source in ("table", "timeline"):
            assert percent * 3 < report.total("operators", "count") <= 400


def test_a_short_row_is_named_and_is_kept_unless_the_file_ends_in_it(tmp_path):
    text = (
        SHORT_HEADER.strip()
        + ",A,B\na,Add,AI_CORE,10,5,0\nb,Add,AI_CORE,20,7\nc,Add,AI_CORE,30,9,0"
    )
    report = read(put(tmp_path / "kernel_details.csv", text), status=3)
    assert types(report) == {"Add": 5000}
    assert "next column" in report.one("diagnostics", severity="error", position=2)["message"]
    assert report.one("diagnostics", severity="error", position=3)["count"] == 2


def test_many_rows_far_shorter_than_the_header_are_all_accounted_for(tmp_path):
    text = SHORT_HEADER.strip() + "".join(f",x{n}" for n in range(500)) + "\n"
    path = put(tmp_path / "kernel_details.csv", text + "a,Add,AI_CORE,10,5,0\n" * 5000)
    report = read(path, status=3)
    assert report.one("operators")["count"] == report.one("diagnostics")["count"] == 5000


def test_an_empty_table_is_an_error_and_yields_to_the_timeline(tmp_path):
    put(exported(tmp_path, "timeline").with_name("kernel_details.csv"))
    assert types(read(tmp_path, status=3)) == ANSWER["types"]


@pytest.mark.parametrize("name", ["kernel_details.csv", "kernel_details.csv.gz"])
@pytest.mark.parametrize("devices", [1, 2])
def test_a_damaged_row_is_reported_once_by_each_capture(tmp_path, name, devices):
    text = table(TASKS[:9]) + "".join(cann.table_lines(TASKS[9:20], devices - 1))
    data = text[:-200].encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    errors = read(tmp_path, "cann,cann-host,cann-memory", status=3).errors()
    assert [(row["capture"], row["count"]) for row in errors] == [(n, 1) for n in range(devices)]


def test_damage_counts_once_though_a_file_is_read_twice(tmp_path):
    text = "Op Name,Task Type,Task_Start_Time,Task Duration(us)\n"
    text += "a,AI_CORE,56000000000000,20\nb,AI_CORE,56000000020000,20\nc,AI\n"
    report = read(put(tmp_path / "op_summary.csv", text), "cann,breakdown", status=3)
    assert [row["count"] for row in report.errors()] == [1]
    assert report.one("breakdown")["total_ns"] == 40_000


def test_a_broken_database_is_reported_once(tmp_path):
    exported(tmp_path, "database").write_text("not a database" * 20)
    assert [row["count"] for row in read(tmp_path, status=3).errors()] == [1]


def test_a_zeroed_sector_of_a_database_is_an_error_or_changes_nothing(tmp_path):
    path = exported(tmp_path, "database")
    whole, clean, noticed = path.read_bytes(), read(tmp_path)["kernels"], 0
    for at in range(512, len(whole), 3 * 512):
        path.write_bytes(whole[:at] + bytes(512) + whole[at + 512 :])
        report = read(tmp_path, status=None)
        assert report.errors() or report["kernels"] == clean, at
        noticed += any("zero-filled" in row["message"] for row in report.errors())
    assert noticed > 10


@pytest.mark.parametrize("text", [b"CREATE TABLE COMMUNICATION_OP", b"only-chip"])
def test_zeros_in_a_definition_or_in_an_only_row_are_noticed(tmp_path, text):
    path = exported(tmp_path, "database")
    change_database(path, "UPDATE NPU_INFO SET name = 'only-chip'")
    whole = path.read_bytes()
    at = whole.rindex(text) // 512 * 512
    path.write_bytes(whole[:at] + bytes(512) + whole[at + 512 :])
    read(tmp_path, status=3)


def test_zeros_where_two_stretches_of_a_table_meet_are_noticed(tmp_path):
    path = exported(tmp_path, "database")
    change_database(
        path,
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
           INSERT INTO STRING_IDS SELECT 9000 + i, 'filler' || i || '.' FROM n""",
    )
    whole = path.read_bytes()
    assert types(read(tmp_path)) == ANSWER["types"]
    page = whole.rindex(b"filler5500.") // 4096 * 4096  # the row halfway through the ids
    for at in range(page + 512, page + 4096, 512):
        path.write_bytes(whole[:at] + bytes(512) + whole[at + 512 :])
        read(tmp_path, status=3)


@pytest.mark.parametrize(
    "script, severity, cause",
    [
        ("DELETE FROM TASK WHERE rowid IN (5, 6)", "error", "lost their rows"),
        ("DELETE FROM TASK WHERE rowid IN (1, 2)", "warning", "no row in the table TASK"),
        ("UPDATE TASK SET taskType = 99999 WHERE rowid IN (5, 6)", "error", "STRING_IDS"),
    ],
)
def test_rows_that_refer_to_nothing_are_counted(tmp_path, script, severity, cause):
    change_database(exported(tmp_path, "database"), script)
    found = read(tmp_path, status=3 if severity == "error" else 0).one("diagnostics", count=2)
    assert found["severity"] == severity and cause in found["message"]


def test_a_table_without_row_ids_is_read(tmp_path):
    change_database(
        exported(tmp_path, "database"),
        """CREATE TABLE copy (id PRIMARY KEY, value) WITHOUT ROWID;
           INSERT INTO copy SELECT * FROM STRING_IDS;
           DROP TABLE STRING_IDS; ALTER TABLE copy RENAME TO STRING_IDS""",
    )
    assert types(read(tmp_path)) == ANSWER["types"]


@pytest.mark.parametrize("sizes", [["1e30"], ["-1e30"], ["5e12", "5e12"]])
def test_an_absurd_size_of_memory_is_an_error(tmp_path, sizes):
    put(tmp_path / "operator_memory.csv", "Name,Size(KB)\n" + "".join(f"a,{n}\n" for n in sizes))
    assert "absurd" in read(tmp_path, "cann-memory", status=3).errors()[0]["message"]


@pytest.mark.parametrize("size", ["1e30", "1e12", "-5"])
def test_an_absurd_size_of_traffic_is_an_error(tmp_path, size):
    moved = f'{{"Transit Size(MB)": {size}, "Transit Time(ms)": 1}}'
    operation = f'"Time": {{"Elapse Time(ms)": 1}}, "Bandwidth": {{"HCCS": {moved}}}'
    for name, entry in ("communication", operation), ("communication_matrix", f'"0-1": {moved}'):
        put(tmp_path / f"{name}.json", '{"step": {"collective": {"all-total@1": {%s}}}}' % entry)
    errors = read(tmp_path, "cann-communication", status=3).errors()
    assert ["absurd" in row["message"] for row in errors] == [True, True]


def test_rows_left_in_a_write_ahead_log_are_reported(tmp_path):
    with closing(sqlite3.connect(exported(tmp_path, "database"))) as database:
        database.executescript("PRAGMA journal_mode = WAL; INSERT INTO TASK SELECT * FROM TASK")
        assert "write-ahead log" in read(tmp_path, status=3).errors()[0]["message"]


def test_a_sample_finds_a_second_device_and_invents_none(tmp_path):
    def counts(*runs):
        rows = "".join(f"{device},a,Add,AI_CORE,10,5\n" * count for device, count in runs)
        report = read(put(tmp_path / "op_summary.csv", "Device_id," + SHORT_HEADER + rows))
        return {row["rank"]: row["count"] for row in report["operators"]}

    for count in range(30_000, 30_025):  # so that the samples begin at every byte of a row
        assert counts((12, count)) == {12: count}
    assert counts((12, 30_000), (3, 1)) == {3: 1, 12: 30_000}
    assert counts((12, 30_000), (3, 9000), (12, 30_000)) == {3: 9000, 12: 60_000}


def test_each_device_among_many_slices_is_a_capture(tmp_path):
    for index, device in enumerate([0] * 33 + [1] + [2] * 36):
        put(tmp_path / f"op_summary_slice_{index}.csv", table(TASKS[:1], device))
    assert [row["count"] for row in read(tmp_path)["operators"]] == [33, 1, 36]


@pytest.mark.parametrize("word", ["Total", "合计"])
def test_a_row_that_sums_up_a_summary_is_passed_over(tmp_path, word):
    rows = f"Add,AI_CORE,2,5\nAdd,AI_CPU,1,4\nMul,AI_CORE,1,1\n{word},,4,10\n"
    put(tmp_path / "op_statistic.csv", "OP Type,Core Type,Count,Total Time(us)\n" + rows)
    put(tmp_path / "api_statistic.csv", f"API Name,Time(us),Count\nlaunch,3,2\n{word},3,2\n")
    report = read(tmp_path, "cann*")
    assert types(report) == {"Add": 9000, "Mul": 1000}
    assert report.one("api_calls")["name"] == "launch"


def test_a_negative_total_is_counted_as_lost(tmp_path):
    text = "OP Type,Count,Total Time(us)\nAdd,2,5\nAdd,1,-4\n"
    report = read(put(tmp_path / "op_statistic.csv", text), status=3)
    assert report.one("operator_types")["count"] == 2
    assert report.errors()[0]["position"] == 3


def test_the_unit_of_memory_is_found_however_the_header_is_spelt(tmp_path):
    put(tmp_path / "npu_module_mem.csv", "component,total_reserved (KB)\nHCCL,3\n")
    assert read(tmp_path, "cann-memory").one("module_memory")["reserved_bytes"] == 3072


def with_task_log(folder):
    device = folder / PROF / "device_0"
    (device / "data").mkdir(parents=True)
    log = ascend.task_log([(ascend.START, 1, 1, 100), (ascend.END, 1, 1, 300)])
    (device / "data" / "hwts.data.0.slice_0").write_bytes(log)
    put(device / "data" / "Framework.host.vm.task_desc_info.0.slice_0", "Default/Raw-op1 1 1 1\n")


@pytest.mark.parametrize("place", ["device_0/summary", "mindstudio_profiler_output"])
def test_an_export_takes_the_place_of_the_task_log_beside_it(tmp_path, place):
    with_task_log(tmp_path)
    assert types(analyse(tmp_path)) == {"Raw": 2000}
    put(tmp_path / PROF / place / "op_summary_20250101000000.csv", table(TASKS))
    report = analyse(tmp_path)
    assert report.one("captures")["device"] == 0
    assert types(report) == ANSWER["types"]


def test_a_newer_chips_raw_folder_is_no_capture_for_any_plugin(tmp_path):
    device = tmp_path / PROF / "device_0"
    put(device / "data" / "stars_soc.data.0.slice_0", "x" * 64)
    put(device / "info.json.0", '{"rank_id": 0}')
    (device / "data" / "ts_track.data.0.slice_0").write_bytes(ascend.track_mark(1, 100))
    assert "msprof --export=on" in run(tmp_path, status=2).stderr


TWINS = {"11097": [0, 1], "22097": [0, 2, 4, 6]}  # groups whose operations have the same names


def with_twin_groups(folder, used):
    """One all-reduce in each of the `used` groups, with a table of tasks and metadata."""
    groups = {key: {"group_name": "dp", "global_ranks": ranks} for key, ranks in TWINS.items()}
    put(folder / "profiler_metadata.json", json.dumps({"parallel_group_info": groups}))
    starts = {key: 10 + 20 * n for n, key in enumerate(used)}
    rows = "".join(f"hcom_allReduce__097_0_1,N/A,HCCL,{start},5\n" for start in starts.values())
    put(folder / "kernel_details.csv", SHORT_HEADER + rows)
    return {
        f"hcom_allReduce__097_0_1@{key}": {
            "Communication Time Info": {"Start Timestamp(us)": start + 0.2, "Elapse Time(ms)": 1}
        }
        for key, start in starts.items()
    }


def groups_of_spans(folder):
    query = """SELECT s."group", group_size, ranks FROM spans s LEFT JOIN groups USING ("group")
               WHERE kind = 'communication' ORDER BY start_ns"""
    return [tuple(row.values()) for row in sql(folder, query)]


@pytest.mark.parametrize(
    "used, names",
    [(["22097", "11097"], ["22097", "11097"]), (["22097"], ["097"]), (["11097"], ["097"])],
)
def test_groups_that_share_their_digits_are_told_apart(tmp_path, used, names):
    recorded = with_twin_groups(tmp_path, used)
    assert groups_of_spans(tmp_path) == [("097", None, None)] * len(used)
    put(tmp_path / "communication.json", json.dumps({"step": {"collective": recorded}}))
    assert groups_of_spans(tmp_path) == [
        (name, len(TWINS[key]), ",".join(map(str, TWINS[key]))) for name, key in zip(names, used)
    ]
    assert [row["group"] for row in sql(tmp_path, "SELECT * FROM recorded_collectives")] == names


def test_the_database_tells_apart_groups_that_share_their_digits(tmp_path):
    change_database(
        exported(tmp_path, "database"),
        """INSERT INTO STRING_IDS VALUES (9000, '11612'), (9001, '22612');
           UPDATE COMMUNICATION_OP SET groupName = 9000 + (opId > 200)""",
    )
    assert [row[0] for row in groups_of_spans(tmp_path)] == ["11612"] * 5 + ["22612"] * 5


def test_a_spreadsheet_leaves_the_point_in_timestamps_that_end_in_a_tab(tmp_path):
    text = SHORT_HEADER.replace(",", ";") + "a;Add;AI_CORE;1736408883704643.212\t;5,25\n"
    assert types(read(put(tmp_path / "kernel_details.csv", text))) == {"Add": 5250}


def test_absurd_times_cost_only_their_rows(tmp_path):
    rows = "a,Add,AI_CORE,10,5\nb,Add,AI_CORE,20,-1\nc,Add,AI_CORE,9223372036854775.807,9\n"
    report = read(put(tmp_path / "kernel_details.csv", SHORT_HEADER + rows), "cann*", status=3)
    assert types(report) == {"Add": 5000}
    assert report.total("diagnostics", "count", plugin="cann", severity="error") == 2


def test_unknown_counters_and_shapes_reach_queries(tmp_path):
    header = SHORT_HEADER.strip() + ",Input Shapes,mac_ratio,aic_new_bw(GB/s),Remark\n"
    path = put(
        tmp_path / "op_summary.csv", header + 'a,Add,AI_CORE,10,5,"""2,3;4""",0.5,7.25,slow\n'
    )
    counters = sql(path, "SELECT counter, value FROM task_counters ORDER BY value")
    assert [tuple(row.values()) for row in counters] == [
        ("mac_ratio", 0.5),
        ("aic_new_bw(GB/s)", 7.25),
    ]
    assert sql(path, "SELECT input_shapes FROM task_details") == [{"input_shapes": "2,3;4"}]
    assert read(path, "cann-counters").one("pipe_use", pipe="matrix")["busy_ns"] == 2500


def test_each_run_of_a_replayed_task_has_its_details(tmp_path):
    change_database(exported(tmp_path, "database"), "UPDATE TASK SET globalTaskId = taskId % 2")
    query = "SELECT count(*) AS runs, sum(duration_ns) AS total FROM task_details"
    assert sql(tmp_path, query) == [{"runs": 400, "total": sum(ANSWER["types"].values())}]


def test_a_graphs_model_and_iteration_are_carried_over(tmp_path):
    put(
        tmp_path / "op_summary.csv", f"Model Name,Infer ID,{SHORT_HEADER}net,3,a,Add,AI_CORE,10,5\n"
    )
    rows = sql(tmp_path, "SELECT model_name, iteration FROM task_details")
    assert rows == [{"model_name": "net", "iteration": 3}]


def test_traffic_within_a_node_counts_once(tmp_path):
    exported(tmp_path, "communication")
    transport = read(tmp_path, "cann-communication").one("transports")
    assert (transport["transport"], transport["size_bytes"]) == ("HCCS", 10 * 4 * cann.ELEMENTS)


def test_memory_components_are_not_added_up(tmp_path):
    exported(tmp_path, "memory")
    rows = sql(tmp_path, "SELECT count(*) AS n, max(allocated_bytes) AS peak FROM memory_samples")
    assert rows == [{"n": 400, "peak": 424 << 20}]
