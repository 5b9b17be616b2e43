"""Made-up jobs and stores of any size. Their text is generated from a seed; no agent produced it."""

import json
import random
from pathlib import Path
from uuid import UUID

from store.db.database import Store
from store.db.tables import PART_TABLES

_SYLLABLES = [
    "ba",
    "con",
    "da",
    "ex",
    "fig",
    "gen",
    "ho",
    "in",
    "load",
    "mo",
    "ner",
    "pa",
    "re",
    "set",
    "tor",
]
_TASKS = 89
_ENDINGS = [
    "The fix is in place and the tests pass.",
    "This should work now.",
    "I could not find the cause.",
    "",
]


def write_job(folder: Path, trials: int, steps: int = 40, seed: int = 0) -> Path:
    """Harbor trial folders of about `steps` steps each, with about 1 kB of JSON a step."""
    rng = random.Random(seed)
    words = ["".join(rng.choices(_SYLLABLES, k=rng.randint(1, 4))) for _ in range(3000)]
    lines = [" ".join(rng.choices(words, k=rng.randint(3, 12))) for _ in range(50_000)]
    for number in range(trials):
        task = f"{words[number % _TASKS]}-{number % _TASKS}"
        trial = folder / f"{task}__{number:06}"
        (trial / "agent").mkdir(parents=True)
        (trial / "verifier").mkdir()
        reward = int(rng.random() < 0.4)
        agent = {"name": "synthetic", "version": "1", "model_name": "none"}
        made = _steps(rng, words, lines, rng.randint(steps // 2, steps * 3 // 2))
        result = {
            "id": str(UUID(int=rng.getrandbits(128))),
            "trial_name": trial.name,
            "task_name": task,
            "agent_info": agent,
            "verifier_result": {"rewards": {"reward": reward}},
        }
        atif = {"schema_version": "ATIF-v1.7", "session_id": result["id"], "agent": agent, "steps": made}
        (trial / "agent/trajectory.json").write_text(json.dumps(atif))
        (trial / "result.json").write_text(json.dumps(result))
        (trial / "verifier/test-stdout.txt").write_text(f"{'PASSED' if reward else 'FAILED'} t.py::test_it\n")
    return folder


def multiply(store: Store, times: int) -> None:
    """Make the store hold `times` copies of each trial, each copy in jobs of its own."""
    [(trials, jobs)] = store.query("select last_trial_id, last_job_id from stored.counters")
    for copy in range(1, times):
        trial_id, job_id = f"trial_id + {copy * trials} as trial_id", f"job_id + {copy * jobs} as job_id"
        renamed = ", ".join(f"{name} || '-{copy}' as {name}" for name in ("key", "name", "path"))
        with store.writing(memory_mb=1000) as cursor:
            cursor.execute(
                f"insert into stored.jobs select * replace ({job_id}, {renamed}) from stored.jobs "
                f"where job_id <= {jobs}"
            )
            changes = dict.fromkeys(PART_TABLES, trial_id)
            changes["trials"] = f"{trial_id}, {job_id}, {renamed}, null as harbor_id, null as digest"
            for table, change in changes.items():
                cursor.execute(
                    f"insert into stored.{table} select * replace ({change}) from stored.{table} "
                    f"where trial_id <= {trials}"
                )
            cursor.execute("update stored.counters set last_trial_id = ?", [(copy + 1) * trials])
            cursor.execute("update stored.counters set last_job_id = ?", [(copy + 1) * jobs])


def _steps(rng: random.Random, words: list[str], lines: list[str], count: int) -> list[dict[str, object]]:
    def text(most: int) -> str:
        start = rng.randrange(len(lines) - most)
        return "\n".join(lines[start : start + rng.randint(1, most)])

    steps: list[dict[str, object]] = [{"step_id": 1, "source": "user", "message": text(10)}]
    for number in range(2, count):
        file, word = f"/app/{rng.choice(words[:200])}.py", rng.choice(words)
        command = rng.choice(
            [
                f"ls -la /app/{word}",
                f"grep -rn {word} /app | head -20",
                f"cat {file}",
                f"cd /app && python3 {file} --{word} 2>&1 | tail -30",
                f"cat > {file} <<'EOF'\n{text(20)}\nEOF",
                "python3 -m pytest -x -q",
            ]
        )
        call = {"tool_call_id": f"c{number}", "function_name": "bash", "arguments": {"command": command}}
        output = f"<returncode>{int(rng.random() < 0.1)}</returncode>\n{text(18)}"
        steps.append(
            {
                "step_id": number,
                "source": "agent",
                "message": text(3),
                "tool_calls": [call],
                "observation": {"results": [{"source_call_id": f"c{number}", "content": output}]},
                "metrics": {"prompt_tokens": 400 * number, "completion_tokens": rng.randint(20, 400)},
            }
        )
    return [*steps, {"step_id": max(count, 2), "source": "agent", "message": rng.choice(_ENDINGS)}]
