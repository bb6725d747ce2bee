"""Polars on MindSpore's GPU and CPU files. Prints [rows, count, total_ns] of the table it built."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl


def fields(path: Path, names: list[str], numbers: dict[str, type[pl.DataType]]) -> pl.LazyFrame:
    schema = {name: numbers.get(name, pl.String) for name in names}
    return pl.scan_csv(path, has_header=False, separator=";", quote_char=None, schema=schema)


def nanoseconds(value: pl.Expr, factor: float) -> pl.Expr:
    return (value.cast(pl.Float64) * factor).round().cast(pl.Int64)


def executions(path: Path, factor: float) -> pl.LazyFrame:
    item = pl.col("items").str.split_exact(",", 1).struct
    return (
        fields(path, ["operator", "tag", "items"], {})
        .select(
            pl.col("operator").cast(pl.Categorical),
            pl.col("items").str.strip_chars().str.split(" "),
        )
        .explode("items", empty_as_null=True)
        .select("operator", start=item[0].cast(pl.Int64), ns=nanoseconds(item[1], factor))
    )


def summary(rows: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    ns = pl.col("ns")
    return rows.group_by(keys).agg(count=pl.len(), total=ns.sum(), low=ns.min(), high=ns.max())


def kernels(folder: Path) -> pl.LazyFrame:
    operators = executions(folder / "gpu_op_execute_timestamp_0.txt", 1e3).drop("ns")
    launches = fields(
        folder / "activity_execute_timestamp_0.txt",
        ["name", "stream", "start", "us"],
        {"name": pl.Categorical, "stream": pl.Int32, "start": pl.Int64, "us": pl.Float64},
    ).select("name", "start", ns=nanoseconds(pl.col("us"), 1e3))
    joined = launches.sort("start").join_asof(operators.sort("start"), on="start")
    return summary(joined, "name", "operator")


def stored(path: Path, count: str, total: str) -> pl.LazyFrame:
    rows = pl.scan_csv(path, schema_overrides={total: pl.Float64}, infer_schema_length=1000)
    return rows.with_columns(count=pl.col(count), total=nanoseconds(pl.col(total), 1e3))


def main(folder: Path, job: str) -> None:
    jobs: dict[str, Callable[[], pl.LazyFrame]] = {
        "kernels": lambda: kernels(folder),
        "cpu": lambda: summary(
            executions(folder / "cpu_op_execute_timestamp_0.txt", 1e6), "operator"
        ),
        "stored-operators": lambda: stored(
            folder / "gpu_op_detail_info_0.csv", "op_occurrences", "op_total_time(us)"
        ),
        "stored-kernels": lambda: stored(
            folder / "gpu_activity_data_0.csv", "occurrences", "total_duration(us)"
        ),
    }
    table = jobs[job]().sort("total", descending=True).collect()
    if job.startswith("stored"):  # the table is as large as the file, so writing it is the work
        table.write_json("/dev/null")
    print(json.dumps([table.height, table["count"].sum(), table["total"].sum()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
