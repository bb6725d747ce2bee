"""The host's part in reading: finding files, the shared CSV reader, damage and limits."""

import gzip
import os
import re
import resource
import zlib
from decimal import Decimal

import pytest
from support import sheets
from support.host import COMMAND, PROGRAM, analyse, run
from support.sheets import HEADER, ROWS

CLEAN = HEADER + ROWS
LINES = CLEAN.splitlines()
VARIATIONS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": 'sep=,\nRun 7, "final\n\n' + CLEAN,
    "longest title": "title\n" * 100 + CLEAN,
    "header spelling": " NAME ,Kind,Start_US,durationus,Step\n" + ROWS,
    "reordered": "".join(",".join(line.split(",")[::-1]) + "\n" for line in LINES),
    "extra column": "".join(f'"a, ""b""\nc",{line},x\n' for line in LINES).replace("\nc", "", 1),
    "trailing commas": HEADER + ROWS.replace("\n", ",,\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "padded": CLEAN.replace(",", "\t, "),
    "exponents": CLEAN.replace("100.5", "1.005E+02").replace("20.001,1", "20001e-3,1.0"),
    "joined files": HEADER + ROWS.replace("send", HEADER + "send"),
}


def read(tmp_path, sheet, data, name="sheet.csv", **options):
    folder = tmp_path / "性能 数据"
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return analyse(folder, *sheet, **options)


def totals(report):
    return {row["name"]: row["total_ns"] for row in report["operators"]}


@pytest.mark.parametrize("name", VARIATIONS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, sheet, name):
    clean = read(tmp_path, sheet, CLEAN)
    assert totals(clean) == {"conv": 40_250, "send": 20_001}
    for size in 1, 7, 1 << 18:
        env = {"MSPROF_BLOCK_BYTES": size}
        assert read(tmp_path, sheet, VARIATIONS[name], env=env).text == clean.text


def test_numbers_of_every_length_are_exact(tmp_path, sheet):
    digits = "9081726354459"
    cells = [f"{digits[:a]}.{digits[-b:]}" for a in range(13) for b in range(1, 9)]
    cells += [digits[:a] + tail for a in range(1, 13) for tail in ("", ".", "\t")]
    rows = "".join(f"n{n},,1,{cell},\n" for n, cell in enumerate(cells))
    rows += "".join(f"bad,,1,{cell},\n" for cell in (".", "1.2.3", "1/2", "1:2", "1 2", "1..", "é"))
    report = read(tmp_path, sheet, HEADER + rows, status=3)
    exact = [int(Decimal(cell) * 1000 + Decimal("0.5")) for cell in cells]
    assert totals(report) == {f"n{n}": ns for n, ns in enumerate(exact)}
    assert report.one("diagnostics")["count"] == 7


def test_gzip_of_several_members_and_its_plain_twin_count_once(tmp_path, sheet):
    packed = gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode())
    assert totals(read(tmp_path, sheet, packed, "sheet.csv.gz"))["conv"] == 40_250
    assert totals(read(tmp_path, sheet, CLEAN))["conv"] == 40_250


def test_names_in_any_script_stay_and_other_bytes_are_replaced(tmp_path, sheet):
    rows = '卷积 «é»,,1,1,\n"say ""hi"", twice",,2,2,\n'.encode() + b"bad\xff\xe4,,3,3,\n"
    names = set(totals(read(tmp_path, sheet, HEADER.encode() + rows)))
    assert names == {"卷积 «é»", 'say "hi", twice', "bad\ufffd\ufffd"}


ROUNDED = "".join(f"a,,17364088837046{i}0,1,\n" for i in range(10))


@pytest.mark.parametrize(
    "data, cause, line",
    [
        (CLEAN + "a,,1.73641E+15,1,\n", "spreadsheet", 5),
        (HEADER + ROUNDED, "spreadsheet", None),
        (CLEAN + 'a,,"1,234.5",1,\n', "not a plain number", 5),
        (VARIATIONS["semicolons"] + "a;;1.234;1;\n", "thousands", None),
        (CLEAN.replace(",", ";") + "a;;1;1;1.000\n", "thousands", 5),
        (CLEAN.encode("utf-16"), "UTF-16", 0),
        (CLEAN.replace("duration us", "duration ms"), "lacks the column 'duration us'", 1),
        (CLEAN.replace("step", "Name"), "'name' twice", 1),
        (CLEAN + "a,compute,1", "cut off", 5),
        (CLEAN + 'a,"compute,1,1,1\n', "quote", 5),
        (CLEAN + "a,,1,\0\0\0\0,1\n", "zero-filled", 5),
        (CLEAN + "a,,1,1e30,\n", "64 bits", 5),
        (CLEAN + "a,,5,-1,\n", "end before its start", None),
        (CLEAN + "a,,1,9000000000000,\n" * 1100, "64 bits", None),
        (gzip.compress(CLEAN.encode())[:-6], "cut off", len(CLEAN)),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "checksum", len(CLEAN)),
    ],
    ids=range(16),
)
def test_ambiguity_and_damage_are_named(tmp_path, sheet, data, cause, line):
    report = read(tmp_path, sheet, data, status=3)
    error = report.one("diagnostics", severity="error")
    assert cause in error["message"] and error["position"] == line
    if isinstance(data, str) and data.startswith(CLEAN):
        assert totals(report)["conv"] == 40_250


def test_a_stray_quote_costs_its_own_row_and_repeats_are_one_row(tmp_path, sheet):
    rows = ("conv,,1,1,1\n" * 40_000 + '"broken,,1,1,1\n') * 3 + "conv,,1,1,1\n"
    report = read(tmp_path, sheet, HEADER + rows, status=3)
    assert report.one("operators")["count"] == 120_001
    assert [(row["count"], row["position"]) for row in report["diagnostics"]] == [(3, 40_002)]


def test_no_part_of_a_cell_of_several_lines_becomes_a_row(tmp_path, sheet):
    long_row = '"two\nlines",,1,1,1\n'
    rows = 'stray,",1,1,1\n' + long_row * 3 + 'headless",,1,1,1\n' + long_row + '5" wide,,1,7,1\n'
    for size in 1, 7, 30, 1 << 18:
        report = read(tmp_path, sheet, HEADER + rows, status=3, env={"MSPROF_BLOCK_BYTES": size})
        assert totals(report) == {"two\nlines": 4000, '5" wide': 7000}
        assert sorted(row["position"] for row in report.errors()) == [2, 9]


def test_what_is_saved_from_a_broken_gzip_does_not_depend_on_the_blocks(tmp_path, sheet):
    rows = "".join(f"conv,,{n},1,1\n" for n in range(3000))
    packer = zlib.compressobj(wbits=31)
    data = (
        packer.compress((HEADER + rows).encode()) + packer.flush(zlib.Z_FULL_FLUSH) + b"\xff" * 99
    )
    for size in 100, 5000, 1 << 18:
        report = read(tmp_path, sheet, data, status=3, env={"MSPROF_BLOCK_BYTES": size})
        assert report.one("operators")["count"] == 3000


def test_a_timestamp_years_from_the_rest_is_an_error(tmp_path, sheet):
    rows = "a,,0,1,\n" + "a,,1736408883704643.2,1,\n" * 2
    report = read(tmp_path, [*sheet[:-1], "sheet,breakdown"], HEADER + rows, status=3)
    assert "104 days apart" in report.one("diagnostics", severity="error", plugin=None)["message"]


def test_a_last_value_that_may_be_cut_short_is_pointed_out(tmp_path, sheet):
    warning = read(tmp_path, sheet, CLEAN.rstrip()).one("diagnostics", severity="warning")
    assert "no line break" in warning["message"]


def test_a_cut_in_an_unused_last_column_is_pointed_out(tmp_path, sheet):
    data = "\n".join(line + ",note" for line in LINES[:2])
    warning = read(tmp_path, sheet, data).one("diagnostics", severity="warning")
    assert "later rows" in warning["message"]


DAMAGED_HEADERS = {
    "no bytes": ("", "is empty"),
    "blank lines": ("\ufeff\n\n", "is empty"),
    "cut in an unused name": (LINES[0] + ",no", "within its header"),
    "cut before the line break": (LINES[0] + "\r", "within its header"),
    "zeros to the end": (LINES[0] + ",no" + "\0" * 50, "zero-filled"),
    "zeros into the rows": (LINES[0] + ",no" + "\0" * 50 + ROWS, "zero-filled"),
    "zeros before a repeated header": ("\0" * 50 + ROWS + CLEAN, "zero-filled"),
    "too long a title": ("title\n" * 101 + CLEAN, "no header; the search ends at the limit of 100"),
    "a column short, and long": (HEADER.replace("ame", "o") + ROWS * 101, "lacks the column"),
}


@pytest.mark.parametrize("name", DAMAGED_HEADERS)
def test_a_damaged_header_is_one_error_that_names_the_cause(tmp_path, sheet, name):
    data, cause = DAMAGED_HEADERS[name]
    for size in 7, 1 << 18:
        (error,) = read(tmp_path, sheet, data, status=3, env={"MSPROF_BLOCK_BYTES": size}).errors()
        assert cause in error["message"]


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink(path, path)])
def test_what_is_no_file_costs_only_its_own_capture(tmp_path, sheet, make):
    sheets.job(tmp_path / "in", 2)
    (tmp_path / "in/0/sheet.csv").unlink()
    make(tmp_path / "in/0/sheet.csv")
    report = analyse(tmp_path / "in", *sheet, status=3)
    assert "cannot be read" in report.one("diagnostics", file="0/sheet.csv")["message"]
    assert report.one("operators")["rank"] == 1


def test_links_and_overlapping_inputs_count_once(tmp_path, sheet):
    folder = sheets.job(tmp_path / "in", 11)
    plain = analyse(folder, *sheet)
    assert [row["path"] for row in plain["captures"]] == [str(rank) for rank in range(11)]
    (folder / "00-latest").symlink_to("10")
    (folder / "3/loop").symlink_to("..")
    assert analyse(folder, folder / "2", folder / "1/sheet.csv", *sheet).text == plain.text
    assert analyse("in/", *sheet, cwd=tmp_path).text == plain.text


def test_ranks_selects_captures(tmp_path, sheet):
    folder = sheets.job(tmp_path / "in", 6)
    chosen = analyse(folder, *sheet, "--ranks", "0,2-4")["captures"]
    assert [(row["capture"], row["rank"]) for row in chosen] == [(0, 0), (1, 2), (2, 3), (3, 4)]
    assert "--ranks" in run(folder, *sheet, "--ranks", 9, status=2).stderr


def test_stored_totals_give_way_to_spans_on_their_side(tmp_path, sheet):
    stored = "name,side,count,total,remark\nconv,device,9,99,0.5\na,b,host,4,10,-nan\n"
    alone = read(tmp_path, sheet, stored, "totals.csv")
    assert totals(alone) == {"conv": 99_000, "a,b": 10_000}
    assert alone.one("operator_types", side="host")["mean_ns"] == 2_500
    assert "nan" in alone.one("diagnostics", severity="warning")["message"]
    both = read(tmp_path, sheet, CLEAN)
    assert totals(both) == {"conv": 40_250, "send": 20_001, "a,b": 10_000}
    conv = both.one("operators", name="conv", count=2, min_ns=10_250, max_ns=30_000, remark=0.5)
    assert conv["mean_ns"] == 20_125 and conv["share"] == 40_250 / 60_251


SANITIZED = re.search(b"__[at]san_init", PROGRAM.read_bytes()) is not None
EMULATED = COMMAND != [str(PROGRAM)]


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if not SANITIZED:  # the sanitizers reserve terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))


@pytest.mark.parametrize("head", [b"", CLEAN.encode()])
def test_an_endless_line_is_refused_in_bounded_memory(tmp_path, sheet, head):
    data = gzip.compress(head) + gzip.compress(b"x" * (16 << 20)) * 512
    report = read(tmp_path, sheet, data, status=3, preexec_fn=capped)
    assert "limit of 64 MiB" in report.one("diagnostics")["message"]


@pytest.mark.skipif(
    SANITIZED or EMULATED, reason="a gibibyte takes too long in an unoptimised build"
)
def test_a_gzip_bomb_is_refused(tmp_path, sheet):
    blank_lines = gzip.compress((b" " * 4095 + b"\n") * 4096)
    data = gzip.compress(CLEAN.encode()) + blank_lines * 2048
    report = read(tmp_path, sheet, data, status=3, preexec_fn=capped)
    assert "inflates past" in report.one("diagnostics")["message"]
    assert totals(report)["conv"] == 40_250
