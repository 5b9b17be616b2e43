"""What a batch prints when it ends, and in place of running."""

from collections import Counter
from contextlib import suppress

from rules.analysis.formats import dollars
from rules.analysis.wording import without_doubted
from runner.agent.model import SpendingLimitError
from runner.batch.run import Batch
from runner.batch.servers import Servers
from runner.cli.options import Format
from runner.cli.output import print_rows, say, say_how_to_review
from runner.importing import open_store
from store.db.selection import Selection
from store.queries.audit import passes
from store.queries.names import find_jobs
from store.records import Outcome, UserError
from store.text import one_line


def print_plan(batch: Batch, format: Format) -> None:
    plan, missing = batch.plan, batch.missing()
    planned = Counter(attempt.variant.name for attempt in plan.attempts.values())
    to_run = Counter(attempt.variant.name for attempt in missing.values())
    tasks = list(dict.fromkeys(attempt.task.name for attempt in plan.attempts.values()))
    commands = Servers(plan.variants, batch.spec).commands()
    say(f"Dry run of {plan.job.path} on {batch.suite.backend}")
    say(f"Tasks ({len(tasks)}): {', '.join(tasks[:20])}{', …' * (len(tasks) > 20)}")
    say(f"Reference solutions to run first: {len(batch.missing_oracles())}")
    for command in commands:
        say(f"Server: {command}")
    rows = [(v.name, v.agent, v.model, planned[v.name], to_run[v.name]) for v in plan.variants]
    print_rows(("variant", "agent", "model", "trials", "to_run"), rows, format)


def print_results(batch: Batch, format: Format) -> None:
    counts: dict[str, Counter[str]] = {variant.name: Counter() for variant in batch.plan.variants}
    for folder, attempt in batch.plan.attempts.items():
        count, ending = counts[attempt.variant.name], batch.endings.get(folder)
        count.update(["trials", ending.outcome(batch.pass_mark).value if ending else "not_run"])
        count["tokens"] += ending.input_tokens + ending.output_tokens if ending else 0
    columns = ["trials", *(outcome.value for outcome in Outcome), "not_run"]
    rows = [
        (batch.plan.job.path.name, name, *(count[column] for column in columns), count["tokens"] or None)
        for name, count in counts.items()
    ]
    print_rows(["job", "variant", *columns, "tokens"], rows, format)
    if any(count[Outcome.PASSED] for count in counts.values()):
        _say_what_is_doubted(batch)
    if spent := batch.budget.spent:
        unknown = f", and an unknown sum on {batch.budget.unpriced}" * bool(batch.budget.unpriced)
        say(f"The job has spent {dollars(spent)}{unknown}.")
    if batch.missing():
        _say_what_is_missing(batch)
    elif not batch.plan.attempts:
        say("This shard has nothing to run: there are more shards than tasks times attempts.")
    elif not batch.ran:
        say("This job was complete already. For a fresh run, give a new --job-name.")
    else:
        say_how_to_review(batch.plan.job.path, batch.db)


def _say_what_is_doubted(batch: Batch) -> None:
    with suppress(UserError):  # A held store gets the job later, which the batch has said.
        store = open_store(batch.db)
        job_ids = tuple(find_jobs(store, [str(batch.plan.job.path)]))
        for found in passes(store, Selection(job_ids=job_ids)):
            if found.doubted:
                rates = without_doubted(found.passed, found.scored, found.doubted)
                say(f"{found.variant or found.job}: {rates}. See runner summary --show audit.")


def _say_what_is_missing(batch: Batch) -> None:
    """Only a trial that never ran, or whose server failed, can be expected to do better next time."""
    missing = batch.missing()
    faulty = [
        attempt.task.name
        for folder, attempt in missing.items()
        if (end := batch.endings.get(folder))
        and not end.server_failed
        and end.error not in ("CancelledError", SpendingLimitError.__name__)
    ]
    if faulty:
        tasks = one_line(", ".join(dict.fromkeys(faulty)), 300)
        say(f"No verdict: {len(faulty)}, of {tasks}. Mend the causes above, or leave such tasks out with -x.")
    if waiting := len(missing) - len(faulty):
        say(f"Still to run: {waiting}. Once what stopped them is mended, the same command runs them.")
