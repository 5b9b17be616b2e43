#!/bin/bash
# Runs each test_ function of checks.py, and writes a CTRF report and the reward.
cd /tests && exec python3 -IB - <<'END'
import json, runpy, time
from pathlib import Path

start, tests = time.time(), []
for name, check in runpy.run_path("checks.py").items():
    if name.startswith("test_"):
        began, status, message = time.time(), "passed", ""
        try:
            check()
        except Exception as error:
            status, message = "failed", f"{type(error).__name__}: {error}"
        print(status.upper(), name, message)
        tests.append(dict(name=name, status=status, message=message, duration=int((time.time() - began) * 1000)))

failed = sum(test["status"] == "failed" for test in tests)
summary = dict(tests=len(tests), passed=len(tests) - failed, failed=failed, skipped=0, pending=0, other=0)
summary.update(start=int(start * 1000), stop=int(time.time() * 1000))
results = dict(tool=dict(name="checks"), summary=summary, tests=tests)
Path("/logs/verifier/ctrf.json").write_text(json.dumps(dict(reportFormat="CTRF", specVersion="0.0.0", results=results)))
Path("/logs/verifier/reward.txt").write_text("0\n" if failed else "1\n")
print(f"{len(tests) - failed} passed, {failed} failed")
END
