"""A query that nobody watches, run sealed in a process that ends when its time is up.

DuckDB's own interrupt is not enough: it waits for a function call to return, which can take hours.
"""

import pickle
import signal
import subprocess
import sys

from store.db.database import Store
from store.queries.user_sql import Prepare, QueryResult, UserQuery
from store.records import UserError

SECONDS = 20


def run_timed(store: Store, sql: str, limit: int, prepare: Prepare | None = None) -> QueryResult:
    # Without -P, a folder called `store` in the user's directory would be imported.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((store, sql, limit, prepare, SECONDS)),
        capture_output=True,
    )
    if child.returncode == -signal.SIGALRM:
        raise UserError(f"The query was stopped after {SECONDS} s.")
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"The query ended with status {child.returncode}. {cause}")
    result: QueryResult | UserError = pickle.loads(child.stdout)
    if isinstance(result, UserError):
        raise result
    return result


def _answer() -> QueryResult | UserError:
    store, sql, limit, prepare, seconds = pickle.load(sys.stdin.buffer)
    signal.alarm(seconds)
    try:
        return UserQuery(store, sql, prepare).run(limit)
    except UserError as error:
        return error


if __name__ == "__main__":
    pickle.dump(_answer(), sys.stdout.buffer)
