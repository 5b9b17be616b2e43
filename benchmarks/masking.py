"""How much of real trials' text an export masks. Read the list: what is no secret there is over-masking."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from store.export.masking import MASK, mask
from store.readers import discover, read
from store.text import one_line


def texts(roots: list[Path]) -> Iterator[str]:
    for found in discover(roots):
        for step in read(found).steps:
            yield from (step.message, step.reasoning)
            for call in step.calls:
                yield from (call.output or "", *map(str, call.arguments.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    distinct = set(texts([path.resolve() for path in parser.parse_args().paths]))
    mask("The detectors are compiled at their first use.")
    began = time.process_time()
    masked = {text: mask(text) for text in distinct}
    seconds = time.process_time() - began
    lines = {line for text in distinct for line in text.split("\n")}
    changed = Counter(line for text in masked.values() for line in text.split("\n") if line not in lines)
    for line in sorted(changed):
        print(one_line(line[max(0, line.find(MASK) - 70) :], 110))
    size = sum(map(len, distinct)) / 1e6
    print(f"{len(changed)} of {len(lines):,} distinct lines masked; {size:.1f} MB in {seconds:.1f} CPU-s")


if __name__ == "__main__":
    main()
