"""Queries to start from."""

from tui.drawing.spans import Line, Span, line

EXAMPLES = {
    "Tags, ranked": "select tag, count(*) as trials\nfrom tags group by tag order by trials desc",
    "Pass rate by task": (
        "select task, count(*) as scored, round(avg((outcome = 'passed')::int), 2) as pass_rate\n"
        "from trials where role = 'attempt' and outcome in ('passed', 'failed')\n"
        "group by task order by pass_rate, task"
    ),
    "False claims, in their own words": (
        "select trial_id, claim_step as step, task, claim_quote\n"
        "from tags join trials using (trial_id) where tag = 'false_claim'"
    ),
    "Commands that failed": (
        "select trial_id, step, exit_code, command, output\n"
        "from calls where status = 'failed' and command is not null"
    ),
    "Whose failure was it?": (
        "select job, owner, count(*) as failures\n"
        "from trials where owner is not null and role = 'attempt'\ngroup by all order by job, failures desc"
    ),
    "The largest prompts": (
        "select trial_id, step, input_tokens\nfrom steps order by input_tokens desc limit 50"
    ),
    "Labels, latest first": (
        "select trial_id, tag, verdict, claim, steps, note, author, created_at\n"
        "from labels where withdrawn_at is null order by created_at desc"
    ),
    "What to fix first": (
        "select example as trial_id, step, explains, passes, title\nfrom failure_groups order by place"
    ),
    "Files that could not be read": "select trial_id, name, problem\nfrom trials where problem is not null",
}


def welcome() -> list[Line]:
    """What stands in place of a result before the first query."""
    listed = [Line([Span(f"^o {n}  ", "accent"), Span(name, "muted")]) for n, name in enumerate(EXAMPLES, 1)]
    return [line("Examples to start from", "bold"), *listed]
