"""What import-linter cannot hold."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_only_the_store_names_its_tables():
    schema = (ROOT / "store/db/schema.sql").read_text()
    tables = re.findall(r"create table (?:if not exists )?stored\.(\w+)", schema, re.IGNORECASE)
    assert "trials" in tables
    # A variable can be called `stored` too, so only what follows a word of SQL counts.
    named = re.compile(rf"\b(from|join|into|update|table)\s+stored\.({'|'.join(tables)})\b", re.IGNORECASE)
    files = [file for package in ("rules", "tui", "runner") for file in (ROOT / package).rglob("*.py")]
    assert [file for file in files if named.search(file.read_text())] == []


def test_importing_the_commands_leaves_the_environment_alone():
    program = "import os; before = dict(os.environ); import runner.cli.main; assert os.environ == before"
    subprocess.run([sys.executable, "-c", program], env={"PATH": os.defpath}, check=True)
