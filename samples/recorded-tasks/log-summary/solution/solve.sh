#!/bin/bash
set -e
cd /app
python3 - <<'END'
import collections, gzip, pathlib

counts = collections.defaultdict(collections.Counter)
for path in pathlib.Path("logs").iterdir():
    for line in (gzip.open if path.suffix == ".gz" else open)(path, "rt"):
        _, level, service, _ = line.split(" ", 3)
        counts[service][level] += 1
rows = [f"{service},{seen['WARN']},{seen['ERROR']}\n" for service, seen in sorted(counts.items())]
pathlib.Path("summary.csv").write_text("service,warnings,errors\n" + "".join(rows))
END
