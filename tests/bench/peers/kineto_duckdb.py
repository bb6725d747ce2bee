"""The kernel table of a PyTorch trace, by DuckDB. Prints the kernels' total time in nanoseconds."""

import sys
from pathlib import Path

import duckdb

# Naming the three fields spares DuckDB from inferring a schema and from building the rest.
QUERY = """
SELECT name, count(*), sum(round(dur * 1000)::BIGINT) AS total, avg(dur), min(dur), max(dur)
FROM (
    SELECT unnest(traceEvents, recursive := true)
    FROM read_json(?, format = 'unstructured', maximum_object_size = {size},
                   columns = {{traceEvents: 'STRUCT(cat VARCHAR, name VARCHAR, dur DOUBLE)[]'}})
)
WHERE cat = 'kernel' GROUP BY name ORDER BY total DESC
"""

trace = next(Path(sys.argv[1]).glob("*.json*"))
size = trace.stat().st_size
if trace.suffix == ".gz":
    with trace.open("rb") as file:
        file.seek(-4, 2)
        size = int.from_bytes(file.read(), "little")
rows = duckdb.execute(QUERY.format(size=size + 1024), [str(trace)]).fetchall()
print(sum(row[2] for row in rows))
