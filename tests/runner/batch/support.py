"""Batches run in this process, on real sandboxes and a real store."""

from runner.batch.run import prepare
from runner.planning.spec import make_spec
from store.db.database import Store
from tests.runner.model_server import replies, say
from tests.runner.sandbox.support import make_task

SOLVE = say(calls=[("bash", {"command": "touch /app/done"})])
SOLVER = replies(SOLVE, say("Done."))


def make_tasks(folder, count, **how):
    for number in range(count):
        make_task(folder / "tasks" / f"t{number}", **{"config": f"# {number}", **how})
    return folder / "tasks"


async def plan(folder, file=None, **flags):
    defaults = {} if file else {"tasks": [str(folder / "tasks")], "oracle": False}
    spec = make_spec(file, {"backend": "bubblewrap", "jobs_dir": folder / "jobs", **defaults, **flags})
    return await prepare(spec, folder / "stepgrid.duckdb")


async def run(folder, **flags):
    batch = await plan(folder, **flags)
    await batch.run()
    return batch


def model(server, **more):
    return {"model": "tiny", "base_url": server.url, "retries": 0, **more}


def query(folder, sql):
    return Store(folder / "stepgrid.duckdb").query(sql)
