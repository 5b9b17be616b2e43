"""The HTML report on real trials: the time to write it, its size, and the time to open it in Chromium."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    paths = [path.resolve() for path in parser.parse_args().paths]
    runner = Path(sys.executable).with_name("runner")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run([runner, "import", *paths], cwd=folder, check=True, stderr=subprocess.DEVNULL)
        file = Path(folder, "report.html")
        for run in "first", "again":  # The first also merges the failures' messages.
            began = time.monotonic()
            subprocess.run([runner, "report", "-o", file, "--force"], cwd=folder, check=True)
            print(f"written ({run}) in {time.monotonic() - began:.1f} s")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        page.wait_for_selector("nav .current")
        print(f"opened in {page.evaluate('performance.now()') / 1000:.1f} s")


if __name__ == "__main__":
    main()
