"""stepgrid beside atif-scan, Inspect Scout and `harbor view`, on the same Harbor trials in one run.

The tools do different work, which each row names. --peers is a folder with one environment for each:

    uv venv PEERS/atif-scan     && uv pip install --python PEERS/atif-scan atif-scan
    uv venv PEERS/inspect-scout && uv pip install --python PEERS/inspect-scout inspect-scout harbor
    uv venv PEERS/harbor        && uv pip install --python PEERS/harbor harbor

Each tool gets an empty home, no keys and no telemetry, and is asked for nothing that needs a model.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import psutil

_OFFLINE = {
    "HARBOR_TELEMETRY": "0",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
_SAMPLE_S = 0.05


@dataclass(slots=True)
class Cost:
    wall_s: float = 0
    cpu_s: float = 0
    peak_mb: float = 0
    """Resident memory of all the tool's processes together, so shared pages count more than once."""


@dataclass(frozen=True, slots=True)
class Row:
    work: str
    kept: int
    rewards: int
    cost: Cost


@dataclass(frozen=True, slots=True)
class Bench:
    programs: Path
    """The bin folder of the tool's environment."""
    jobs: Path
    home: Path

    @contextmanager
    def running(self, program: str, *words: object) -> Iterator[tuple[int, Cost]]:
        """Gives the process's id, and its cost, which is whole once the process has ended."""
        cost, start = Cost(), time.perf_counter()
        with (self.home / "stdout").open("w") as stdout, (self.home / "stderr").open("w") as stderr:
            process = subprocess.Popen(
                [self.programs / program, *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=self.home,
                env={"PATH": os.defpath, "HOME": str(self.home), "LANG": "C.UTF-8", **_OFFLINE},
            )
        watcher = threading.Thread(target=_watch_memory, args=(psutil.Process(process.pid), cost))
        watcher.start()
        try:
            yield process.pid, cost
        finally:
            _, status, usage = os.wait4(process.pid, 0)
            cost.wall_s, cost.cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            watcher.join()
        if os.waitstatus_to_exitcode(status) not in (0, -signal.SIGTERM):
            raise ChildProcessError(f"{program} failed: {self.printed('stderr')[-500:]}")

    def run(self, program: str, *words: object) -> Cost:
        with self.running(program, *words) as (_, cost):
            return cost

    def answer(self, program: str, *words: object) -> str:
        self.run(program, *words)
        return self.printed()

    def printed(self, stream: str = "stdout") -> str:
        return (self.home / stream).read_text()


def _watch_memory(process: psutil.Process, cost: Cost) -> None:
    while process.is_running():
        with suppress(psutil.NoSuchProcess):
            resident = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            cost.peak_mb = max(cost.peak_mb, resident / 2**20)
        time.sleep(_SAMPLE_S)


def stepgrid(bench: Bench) -> Iterator[Row]:
    count = "select count(*) as kept, count(reward) as rewards from trials"
    for work in ("import, tag, rebuild files", "the same again"):
        cost = bench.run("runner", "import", bench.jobs)
        [counts] = json.loads(bench.answer("runner", "sql", count, "--format", "json"))
        yield Row(work, counts["kept"], counts["rewards"], cost)


def atif_scan(bench: Bench) -> Iterator[Row]:
    for again in (False, True):
        cost = bench.run("atif-scan", bench.jobs, "--format", "json")
        report = json.loads(bench.printed())
        read = [trial for trial in report["inputs"] if trial["input_status"] == "available"]
        work = "the same again" if again else f"{len(report['checks'])} integrity checks"
        yield Row(work, len(read), sum(trial["reward"] is not None for trial in read), cost)


def inspect_scout(bench: Bench) -> Iterator[Row]:
    cost = bench.run("scout", "import", "atif", "-P", f"path={bench.jobs}", "-T", "db", "--display", "none")
    count = (
        "import duckdb; print(*duckdb.sql(\"select count(*), count(score) from 'db/*.parquet'\").fetchone())"
    )
    kept, rewards = map(int, bench.answer("python", "-c", count).split())
    yield Row("import transcripts", kept, rewards, cost)


def harbor_view(bench: Bench) -> Iterator[Row]:
    """The server's cost alone, for the requests that a browser would send."""
    for work in ("list trials", "list, and open each"):
        with bench.running("harbor", "view", bench.jobs, "--jobs", "--no-build", "--port", 0) as (pid, cost):
            try:
                trials = list(_browse(_address(bench, pid), opening=work != "list trials"))
            finally:
                os.kill(pid, signal.SIGTERM)
        yield Row(work, len(trials), sum(trial["reward"] is not None for trial in trials), cost)


def _address(bench: Bench, pid: int) -> str:
    while not (found := re.search(r"running on (http://127\.0\.0\.1:\d+) ", bench.printed("stderr"))):
        if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
            raise ChildProcessError(f"harbor view failed: {bench.printed('stderr')[-500:]}")
        time.sleep(_SAMPLE_S)
    return found[1]


def _browse(address: str, opening: bool) -> Iterator[dict[str, Any]]:
    opener = build_opener(ProxyHandler({}))

    def items(url: str, page: int = 1) -> Iterator[dict[str, Any]]:
        while found := json.load(opener.open(f"{url}?page_size=100&page={page}")):
            yield from found["items"]
            if (page := page + 1) > found["total_pages"]:
                return

    for job in items(f"{address}/api/jobs"):
        trials = f"{address}/api/jobs/{quote(job['name'])}/trials"
        with suppress(HTTPError):  # A job that the viewer cannot list is lost to its user too.
            for trial in items(trials):
                with suppress(HTTPError):
                    if opening:
                        opener.open(f"{trials}/{quote(trial['name'])}/trajectory").read()
                yield trial


def trial_folders(folder: Path) -> Iterator[Path]:
    """Found without any of the tools: a folder with an agent's logs, or with files that name a trial."""
    files = [folder / name for name in ("config.json", "result.json") if (folder / name).is_file()]
    named = any(re.search(rb'(?m)^\{?\s{0,4}"trial_name"', file.read_bytes()) for file in files)
    if named or (folder / "agent").is_dir():
        yield folder
    else:
        for child in sorted(filter(Path.is_dir, folder.iterdir())):
            yield from trial_folders(child)


def gather(jobs: list[Path], target: Path) -> Path:
    """Copies side by side, since `harbor view` looks only one level down."""
    for number, job in enumerate(jobs):
        shutil.copytree(job, target / f"{number}-{job.name}")
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder with Harbor jobs, at any depth")
    parser.add_argument("--peers", type=Path, required=True, help="the folder of the peers' environments")
    options = parser.parse_args()
    peers = {"atif-scan": atif_scan, "inspect-scout": inspect_scout, "harbor": harbor_view}
    tools = [("stepgrid", Path(sys.executable).parent, stepgrid)]
    tools += [(name, options.peers.resolve() / name / "bin", measure) for name, measure in peers.items()]
    if missing := [str(programs.parent) for _, programs, _ in tools if not programs.is_dir()]:
        parser.error(f"no environment at {', '.join(missing)}")
    if not options.source.is_dir() or not (trials := list(trial_folders(options.source))):
        parser.error(f"no Harbor trial in {options.source}")
    jobs = sorted({trial.parent for trial in trials})
    traced = [trial for trial in trials if any(trial.rglob("trajectory.json"))]

    with tempfile.TemporaryDirectory() as scratch:
        everything = gather(jobs, Path(scratch, "jobs"))
        # An unmeasured run on one trial lets each tool compile its modules.
        one = Path(scratch, "one")
        shutil.copytree((traced or trials)[0], one / "job/trial")
        print(f"{len(trials):,} trials in {len(jobs):,} jobs; {len(traced):,} have a trajectory.json")
        print(f"{'':<21}{'work':<28}{'kept':>7}{'rewards':>9}{'wall s':>8}{'CPU s':>8}{'MB':>6}")
        for name, programs, measure in tools:
            warm_up, bench = (
                Bench(programs, j, Path(tempfile.mkdtemp(dir=scratch))) for j in (one, everything)
            )
            version = warm_up.answer(
                "python", "-c", f"import importlib.metadata as m; print(m.version({name!r}))"
            )
            title = f"{name} {version.strip()}"
            try:
                list(measure(warm_up))
                for row in measure(bench):
                    cost = f"{row.cost.wall_s:>8.1f}{row.cost.cpu_s:>8.1f}{row.cost.peak_mb:>6.0f}"
                    print(f"{title:<21}{row.work:<28}{row.kept:>7,}{row.rewards:>9,}{cost}", flush=True)
            except ChildProcessError as error:
                print(f"{title:<21}{error}")


if __name__ == "__main__":
    main()
