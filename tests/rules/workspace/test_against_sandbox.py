"""The rebuilt workspace against the truth: the same commands, run for real."""

import json
import os
from collections import Counter
from random import Random

from rules.settings import Settings
from rules.workspace import files_at
from runner.sandbox.core import Sandbox
from store.records import Call, Change, Fidelity, Job, Source, Status, Step, Trial
from tests.reviewing import review
from tests.rules.workspace.random_commands import command
from tests.runner.sandbox.support import needs_sandbox

SEQUENCES = int(os.environ.get("STEPGRID_TEST_SEQUENCES", "60"))
LENGTH = 12

# Runs inside the sandbox, and reports each command's result and every file after it.
DRIVER = r"""
import json, os, shutil, subprocess, sys
def files():
    found = {}
    for folder, folders, names in os.walk("/app"):
        found.update({os.path.join(folder, name) + "/": "" for name in folders})
        for path in (os.path.join(folder, name) for name in names):
            found[path] = None if os.path.islink(path) else open(path, "rb").read().hex()
    return found
shutil.rmtree("/app", ignore_errors=True)
os.makedirs("/app/kept")
for path in ("/app/old.txt", "/app/kept/old.txt"):
    open(path, "w").write("from before\n")
open("/app/meddle.sh", "w").write("for f in *.txt; do echo meddled >> \"$f\"; done\n")
results = []
for text in json.load(sys.stdin):
    done = subprocess.run(["bash", "-c", text], cwd="/app", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, errors="replace")
    results.append((done.returncode, done.stdout, files()))
print(json.dumps(results))
"""


def trial_of(commands, results, *, exit_codes, workdir):
    steps = [Step(0, Source.SYSTEM, "Each command runs in a new shell.")]
    for number, (text, (code, output, _)) in enumerate(zip(commands, results, strict=True), 1):
        call = Call("bash", {"command": text}, text, output)
        if exit_codes:
            call.exit_code, call.status = code, Status.FAILED if code else Status.OK
        steps.append(Step(number, Source.AGENT, calls=[call]))
    return Trial("/t", "t", Job("j", "/"), steps=steps, workdir=workdir)


def expected(file):
    if file.change is Change.DELETED:
        return "absent"
    return "" if file.path.endswith("/") else file.content.encode().hex()


@needs_sandbox
async def test_every_file_called_exact_matches_byte_for_byte():
    sandbox, tally = await Sandbox.start(), Counter()
    try:
        for seed in range(SEQUENCES):
            random = Random(seed)
            commands = [command(random) for _ in range(LENGTH)]
            done = await sandbox.run(
                ["python3", "-c", DRIVER], stdin=json.dumps(commands).encode(), timeout=120
            )
            results = json.loads(done.output)
            for exit_codes, workdir in ((True, "/app"), (False, "/app"), (True, None)):
                trial = trial_of(commands, results, exit_codes=exit_codes, workdir=workdir)
                changes = review(trial, Settings()).files
                for step, (_, _, truth) in enumerate(results, 1):
                    for path, file in files_at(changes, step).items():
                        if file.fidelity is Fidelity.EXACT:
                            story = (seed, exit_codes, workdir, file, commands[:step], results[step - 1][:2])
                            assert truth.get(os.path.join("/app", path), "absent") == expected(file), story  # noqa: PTH118
                tally.update(
                    c.fidelity for c in changes if c.change is not Change.DELETED and c.path[-1] != "/"
                )
    finally:
        await sandbox.stop()
    assert tally[Fidelity.EXACT] > tally.total() / 4
