"""Splitting a job into shards and merging them."""

import itertools
import struct
import zlib

import pytest
from support import sheets
from support.host import Report, analyse, run


@pytest.fixture
def job(tmp_path):
    plugins = sheets.install(tmp_path / "plugins", "sheet", "fault-none")
    (sheets.job(tmp_path / "in", 7) / "2" / "fault.here").touch()
    return [tmp_path / "in", "--plugin-path", plugins]


def shard(job, index, count, out, *args):
    return run(*job, "--shard", f"{index}/{count}", "-o", out, *args).stdout


def analyse_merge(*parts):
    return Report(run("merge", *parts, "--json", status=3).stdout)


def test_merging_in_any_order_gives_the_plain_report(job, tmp_path):
    plain = analyse(*job)
    assert [row["total_ns"] for row in plain["operators"]] == [10_000 * n for n in range(1, 8)]
    for index in range(3):
        shard(job, index, 3, tmp_path / f"part{index}", "--isolate" if index else "-j1")
    for order in itertools.permutations(range(3)):
        parts = [tmp_path / f"part{index}" for index in order]
        assert run("merge", *parts, "--json").stdout == plain.text
    files = list(tmp_path.glob("part*/*"))
    run("merge", *files, *files, "-o", tmp_path / "out")
    assert (tmp_path / "out/report.json").read_text() == plain.text


def test_shards_are_even_by_size(tmp_path, sheet):
    for rank, rows in enumerate([300, 100, 100, 100]):
        sheets.capture(tmp_path / "in" / str(rank), "conv,compute,1,1,1\n" * rows)
    said = [shard([tmp_path / "in", *sheet], index, 2, tmp_path / "out") for index in range(2)]
    assert "1 captures analysed" in said[0] and "3 captures analysed" in said[1]


def test_only_changed_work_is_done_again(job, tmp_path):
    out = tmp_path / "out"
    assert "7 captures analysed" in shard(job, 0, 1, out)
    assert "0 captures analysed" in shard(job, 0, 1, out)
    sheets.capture(tmp_path / "in" / "0", "conv,compute,0,99,1\n")
    assert "1 captures analysed" in shard(job, 0, 1, out)
    damaged = next(out.glob("capture-*"))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    assert "1 captures analysed" in shard(job, 0, 1, out)
    assert all("0 captures analysed" in shard(job, index, 9, out) for index in range(9))
    assert run("merge", out, "--json").stdout == analyse(*job).text
    assert "7 captures analysed" in shard(job, 0, 1, out, "--set", "sheet.size=9")


def test_missing_shards_and_captures_are_named(job, tmp_path):
    for index in 0, 2:
        shard(job, index, 3, tmp_path / "out")
    report = analyse_merge(tmp_path / "out")
    messages = [row["message"] for row in report.errors()]
    absent = set(range(7)) - {row["rank"] for row in report["captures"]}
    assert "shard 1/3 is missing" in messages and absent and len(messages) == len(absent) + 1
    assert all(any(f"(rank {rank})" in text for text in messages) for rank in absent)


@pytest.mark.parametrize(
    "args, cause",
    [
        (["--set", "sheet.size=9"], "sheet.size="),
        (["--disable", "idle"], "idle"),
        (["--export", "sqlite"], "--export sqlite"),
        (["--ranks", "0-5"], "--ranks"),
    ],
)
def test_parts_made_differently_are_refused(job, tmp_path, args, cause):
    shard(job, 0, 2, tmp_path / "parts")
    shard(job, 1, 2, tmp_path / "parts", *args)
    assert cause in run("merge", tmp_path / "parts", "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_parts_of_different_input_are_refused(job, tmp_path):
    shard(job, 0, 2, tmp_path / "parts")
    sheets.capture(tmp_path / "in" / "3")
    shard(job, 1, 2, tmp_path / "parts")
    assert "different input" in run("merge", tmp_path / "parts", status=2).stderr


def test_exports_travel_in_the_parts(job, tmp_path):
    for index in range(2):
        shard(job, index, 2, tmp_path / "parts", "--export", "notes,sqlite")
    run("merge", tmp_path / "parts", "-o", tmp_path / "a", "--export", "notes,sqlite,csv")
    run(*job, "-o", tmp_path / "b", "--export", "notes,sqlite,csv")
    assert (tmp_path / "a/notes/2/note.txt").read_text() == "noted\n"
    for name in "report.json", "report.html", "report.db", "operators.csv":
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    refusal = run("merge", tmp_path / "parts", "-o", tmp_path / "a", "--export", "trace", status=2)
    assert "--export trace" in refusal.stderr


def test_a_damaged_part_costs_only_its_capture(job, tmp_path):
    shard(job, 0, 1, tmp_path / "parts")
    part = next((tmp_path / "parts").glob("capture-*"))
    whole = part.read_bytes()
    for at in range(0, len(whole) - 16, len(whole) // 12):
        for data in whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]:
            part.write_bytes(data)
            report = analyse_merge(tmp_path / "parts")
            assert len(report["captures"]) == 6 and report.rows("diagnostics", file=part.name)


def test_a_column_of_the_wrong_type_costs_only_its_capture(job, tmp_path):
    shard(job, 0, 1, tmp_path / "parts")
    part = next((tmp_path / "parts").glob("capture-*"))
    whole = part.read_bytes()
    body = b"sheetcounters" + struct.pack("<QIIBI5sd", 1, 0, 1, 2, 5, b"value", 1.5)
    frame = struct.pack("<QIBBH", len(body) - 13, zlib.crc32(b"\1" + body), 1, 5, 8) + body
    part.write_bytes(whole[:12] + frame + whole[12:])
    report = analyse_merge(tmp_path / "parts")
    assert len(report["captures"]) == 6 and report.rows("diagnostics", file=part.name)


def test_a_part_of_a_newer_format_is_refused_by_name(job, tmp_path):
    shard(job, 0, 1, tmp_path / "parts")
    part = next((tmp_path / "parts").glob("capture-*"))
    whole = part.read_bytes()
    part.write_bytes(whole[:8] + struct.pack("<I", 2) + whole[12:])
    message = run("merge", tmp_path / "parts", status=2).stderr
    assert part.name in message and "format 2" in message


@pytest.mark.parametrize("value", ["3/3", "-1/2", "1", "a/b", "0/0"])
def test_a_bad_shard_is_wrong_usage(job, tmp_path, value):
    assert "I/N" in run(*job, f"--shard={value}", "-o", tmp_path / "out", status=2).stderr
