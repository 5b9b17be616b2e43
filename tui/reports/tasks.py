"""Tasks against jobs, and the tests that everybody fails."""

from collections import Counter
from collections.abc import Sequence

from rules.analysis import formats
from rules.analysis.effect import grouped
from rules.signals.messages import pattern_of
from store.queries.tasks import FailingTest, Tally, TaskMatrix, TaskRow, TaskStatus
from store.text import one_line
from tui.reports.blocks import (
    Block,
    Cell,
    Column,
    Fold,
    Heading,
    Paragraph,
    Table,
    Tone,
    TrialLink,
    Words,
    count,
)

TESTS = Heading("Tests that everybody fails", "alone: no other test failed")
_TONES = {
    TaskStatus.BROKEN: Tone.WARN,
    TaskStatus.NEVER: Tone.BAD,
    TaskStatus.FLAKY: Tone.ACCENT,
    TaskStatus.MIXED: Tone.PLAIN,
    TaskStatus.UNSCORED: Tone.DIM,
    TaskStatus.ALWAYS: Tone.GOOD,
}
_PAGE_WIDTH, _NAMES_WIDTH, _JOB_WIDTH = 80, 36, 8
_TESTS_LISTED = 30
_JOBS_NAMED, _MARKS = 4, 20
_NO_REPEATS = "No agent was scored twice on a task, so none can be seen to be flaky."


def tasks_page(matrix: TaskMatrix) -> list[Block]:
    if not matrix.tasks:
        return []
    jobs = matrix.jobs if _fits(matrix, _PAGE_WIDTH) else {}
    names = [Paragraph(f"job {job_id}: {name}", Tone.DIM) for job_id, name in jobs.items()]
    blocks: list[Block] = [Heading("Tasks", statuses(matrix)), *names, *legend(matrix)]
    solved = [row for row in matrix.tasks if row.status is TaskStatus.ALWAYS]
    if others := [row for row in matrix.tasks if row.status is not TaskStatus.ALWAYS]:
        blocks.append(tasks_table(matrix._replace(tasks=others)))
    if solved:
        title = f"{len(solved):,} always solved"
        instead = Paragraph(f"{title}: --format json lists them.", Tone.DIM)
        blocks.append(Fold(title, [tasks_table(matrix._replace(tasks=solved))], [instead]))
    blocks += _breakages(matrix)
    blocks += tests_table(matrix.tests[:_TESTS_LISTED]).titled(*TESTS)
    if rest := matrix.tests[_TESTS_LISTED:]:
        blocks.append(Paragraph(f"and {len(rest):,} more, listed by --format json", Tone.DIM))
    return blocks


def statuses(matrix: TaskMatrix) -> str:
    found = Counter(row.status for row in matrix.tasks)
    return " · ".join(f"{found[status]:,} {status}" for status in TaskStatus if found[status])


def legend(matrix: TaskMatrix, width: int = _PAGE_WIDTH) -> list[Block]:
    if _fits(matrix, width):
        said = ["Passes of scored attempts. ! marks a broken environment, which is left out."]
    else:
        jobs = "job" if len(matrix.jobs) <= _MARKS else f"of the last {_MARKS} jobs that ran the task"
        said = [
            f"A mark for each {jobs}, the oldest first:",
            "✓ passed, ~ some passed, ✗ failed, ! broken, · no score",
        ]
    if not any(row.repeated for row in matrix.tasks):
        said.append(_NO_REPEATS)
    return [Paragraph(line, Tone.DIM) for line in said]


def _breakages(matrix: TaskMatrix) -> list[Block]:
    found = [row.breakage for row in matrix.tasks if row.breakage and row.status is TaskStatus.BROKEN]
    alike = sorted(grouped(found, lambda each: pattern_of(each[1])).values(), key=len, reverse=True)
    rows: list[list[Cell]] = [
        [count(1 + len(rest)), Words(str(example), Tone.DIM, link=TrialLink(example)), one_line(why)]
        for (example, why), *rest in alike
    ]
    return Table([Column("tasks"), Column("example"), Column("", "<")], rows).titled("What broke")


def _fits(matrix: TaskMatrix, width: int) -> bool:
    """There is room for a column for each job."""
    return _NAMES_WIDTH + len(matrix.jobs) * _JOB_WIDTH <= width


def tasks_table(matrix: TaskMatrix, width: int = _PAGE_WIDTH) -> Table:
    fits = _fits(matrix, width)

    def cells(row: TaskRow) -> list[Cell]:
        jobs = matrix.jobs if fits or len(matrix.jobs) <= _MARKS else sorted(row.jobs)[-_MARKS:]
        tallies = map(row.jobs.get, jobs)
        return [*map(_score, tallies)] if fits else [_score(row.total), "".join(map(_mark, tallies))]

    columns = [Column(f"job {n}") for n in matrix.jobs] if fits else [Column("all"), Column("jobs")]
    return Table(
        [Column("task", "<", clip=True), Column("", "<"), *columns],
        [[row.task, Words(row.status, _TONES[row.status]), *cells(row)] for row in matrix.tasks],
    )


def task_by_job(matrix: TaskMatrix, row: TaskRow) -> list[Block]:
    """In the latest jobs that ran it."""
    rows: list[list[Cell]] = [
        [_score(tally), Words(f"job {job_id}", Tone.DIM), matrix.jobs[job_id]]
        for job_id, tally in sorted(row.jobs.items())[-_JOBS_NAMED:]
    ]
    columns = [Column(""), Column("", "<"), Column("", "<", clip=True)]
    broke = [Paragraph(f"What broke: {one_line(row.breakage[1])}", Tone.WARN)] if row.breakage else []
    return [Paragraph(row.task, Tone.STRONG), *broke, Table(columns, rows)]


def tests_table(tests: Sequence[FailingTest]) -> Table:
    columns = [Column("task", "<", clip=True), Column("test", "<", clip=True)]
    rows: list[list[Cell]] = [
        [
            test.task,
            test.test.partition("::")[2] or test.test,
            count(test.attempts, Tone.BAD),
            count(test.alone),
            Words(str(test.example), Tone.DIM, link=TrialLink(test.example)),
        ]
        for test in tests
    ]
    return Table([*columns, *map(Column, ("fails", "alone", "example"))], rows)


def _score(tally: Tally | None) -> Words:
    if tally is None:
        return Words("")
    scored, broken = tally.passed + tally.failed, "!" * bool(tally.broken)
    if not scored:
        return Words(broken, Tone.WARN) if broken else Words(formats.UNKNOWN, Tone.DIM)
    tone = Tone.BAD if not tally.passed else Tone.ACCENT if tally.failed else Tone.GOOD
    return Words(f"{broken}{tally.passed:,}/{scored:,}", tone)


def _mark(tally: Tally | None) -> str:
    if tally is None or not any(tally):
        return "·"
    if tally.passed:
        return "~" if tally.failed else "✓"
    return "✗" if tally.failed else "!"
