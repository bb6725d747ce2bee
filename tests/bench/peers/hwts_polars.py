"""The operators table of a binary task log, with NumPy and Polars."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

RECORD = np.dtype(
    {
        "names": ["head", "task", "tick", "stream"],
        "formats": ["u1", "<u2", "<i8", "<u4"],
        "offsets": [0, 6, 8, 16],
        "itemsize": 64,
    }
)


def main(folder: Path) -> None:
    names = pl.read_csv(
        next(folder.glob("Framework*task_desc_info*")),
        separator=" ",
        has_header=False,
        new_columns=["name", "blocks", "task", "stream"],
    ).select("name", key=(pl.col("stream") * 65536 + pl.col("task")).cast(pl.UInt32))
    log = np.memmap(folder / "hwts.data.0.slice_0", RECORD, "r")
    records = pl.DataFrame(
        {
            "key": log["stream"] << 16 | log["task"],
            "type": log["head"] & 7,
            "tick": np.ascontiguousarray(log["tick"]),
        }
    )
    # Within a task's records, an execution is an end that directly follows a start.
    ns = pl.col("tick").diff().filter((pl.col("type") == 1) & (pl.col("type").shift() == 0)) * 10
    operators = (
        records.lazy()
        .group_by("key")
        .agg(ns=ns)
        .select(
            "key",
            count=pl.col("ns").list.len(),
            total_ns=pl.col("ns").list.sum(),
            min_ns=pl.col("ns").list.min(),
            max_ns=pl.col("ns").list.max(),
        )
        .join(names.lazy(), on="key")
        .group_by("name")
        .agg(pl.sum("count", "total_ns"), pl.min("min_ns"), pl.max("max_ns"))
        .sort("total_ns", descending=True)
        .collect()
    )
    totals = {"executions": operators["count"].sum(), "total_ns": operators["total_ns"].sum()}
    print(json.dumps({"operators": len(operators), **totals}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
