"""Time and memory of importing one file of chat rows, at several sizes, with the `runner` command."""

import argparse
import json
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

from benchmarks.importing import cost_of

_VOCABULARY = [f"{random.Random(number).getrandbits(24):06x}" for number in range(5000)]
_TEXT = " ".join(random.Random(0).choices(_VOCABULARY, k=500_000))


def made_up_row(number: int, chance: random.Random) -> dict[str, object]:
    """About 20 kB: a prompt, 4 to 16 shell calls with their output, and a closing reply."""

    def words(count: int) -> str:
        start = 7 * chance.randrange(499_000)
        return _TEXT[start : start + 7 * count - 1]

    messages: list[dict[str, object]] = [{"role": "user", "content": words(150)}]
    for turn in range(chance.randint(4, 16)):
        program = chance.choice(("cat", "grep -n x", "python", "sed -i s/a/b/"))
        function = {"name": "bash", "arguments": json.dumps({"command": f"{program} src/{words(1)}.py"})}
        call = {"id": f"call_{number}_{turn}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": words(20), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": words(210)})
    messages.append({"role": "assistant", "content": "The fix is complete."})
    return {"task_id": number // 4, "trial": number % 4, "reward": chance.randint(0, 1), "messages": messages}


def write_rows(file: Path, megabytes: int) -> int:
    """Parquet holds that many megabytes of JSON."""
    chance, count, as_list = random.Random(0), 0, file.suffix == ".json"
    written = file.with_suffix(".jsonl") if file.suffix == ".parquet" else file
    with written.open("w") as out:
        while out.tell() < megabytes * 10**6:
            out.write(("," if count else "[") * as_list + json.dumps(made_up_row(count, chance)))
            out.write("" if as_list else "\n")
            count += 1
        out.write("]" * as_list)
    if written != file:
        duckdb.read_json(str(written)).write_parquet(str(file), row_group_size=2048)
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=int, nargs="+", default=[50, 100, 1000])
    parser.add_argument("--form", choices=("jsonl", "json", "parquet"), default="jsonl")
    options = parser.parse_args()
    for megabytes in options.mb:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, f"rows.{options.form}")
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                count = pool.submit(write_rows, file, megabytes).result()
            cost = cost_of("import", file, "--db", Path(scratch, "store.duckdb"))
            print(
                f"{megabytes} MB, {count:,} rows: {cost}; {100 * cost.cpu_s / megabytes:.1f} CPU-s per 100 MB"
            )


if __name__ == "__main__":
    main()
