"""Total nanoseconds by operator type in CANN's database, with SQLite's own join."""

import json
import sqlite3
import sys
from pathlib import Path

QUERY = """
SELECT value, total FROM STRING_IDS JOIN (
    SELECT opType, sum(endNs - startNs) AS total
    FROM TASK JOIN COMPUTE_TASK_INFO USING (globalTaskId) GROUP BY opType) ON id = opType
UNION ALL SELECT 'all_reduce', sum(endNs - startNs) FROM COMMUNICATION_OP
"""

path = next(Path(sys.argv[1]).resolve().rglob("*.db"))
print(json.dumps(dict(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True).execute(QUERY))))
