"""Total nanoseconds by operator type in CANN's per-task tables or timeline, with DuckDB.

With the argument `operators` it builds the sorted table of operators, and totals that.
"""

import json
import sys

import duckdb

TASKS = """
SELECT "Name" AS name, "Type" AS kind, "Duration(us)"::DOUBLE AS us
FROM read_csv($1 || '/**/*.csv', header = true, delim = ',', quote = '"', escape = '"',
              all_varchar = true, sample_size = 100)
"""
OPERATORS = f"""
CREATE TABLE operators AS SELECT name, kind, count(*), sum(us) AS total, min(us), max(us)
FROM ({TASKS}) GROUP BY name, kind ORDER BY total DESC
"""
TIMELINE = """
SELECT CASE WHEN name LIKE 'hcom%' THEN 'all_reduce' ELSE split_part(name, '_', -1) END, sum(dur)
FROM read_json($1 || '/**/trace_view.json', format = 'array',
               columns = {name: 'VARCHAR', dur: 'DOUBLE', args: 'STRUCT("Task Type" VARCHAR)'})
WHERE args."Task Type" <> 'SDMA' OR name LIKE 'hcom%'
GROUP BY ALL
"""

folder = sys.argv[1:2]
if "operators" in sys.argv[2:]:
    duckdb.execute(OPERATORS, folder)
    duckdb.execute("SELECT kind, sum(total) FROM operators GROUP BY ALL")
elif "timeline" in sys.argv[2:]:
    duckdb.execute(TIMELINE, folder)
else:
    duckdb.execute(f"SELECT kind, sum(us) FROM ({TASKS}) GROUP BY ALL", folder)
rows = duckdb.fetchall()
print(json.dumps({kind: round(total * 1000) for kind, total in rows}))
