"""Tasks against jobs, and the tests that everybody fails. Enter shows a task's trials in the grid."""

from collections.abc import Sequence

from store.queries.tasks import FailingTest, TaskMatrix, task_matrix
from tui.keys import KEYS
from tui.reports import tasks
from tui.reports.blocks import Block, Paragraph, Table, Tone
from tui.screens.grid.view_state import ShowInGrid
from tui.screens.table_screen import TableScreen


class TasksScreen(TableScreen[TaskMatrix]):
    BINDINGS = KEYS["Tasks"]
    opened_by = "tasks"
    name_shown = "Tasks"
    nothing = "No attempt here names its task."

    def read(self) -> TaskMatrix:
        return task_matrix(self.store, self.selection)

    def table(self, result: TaskMatrix, width: int) -> Table:
        return tasks.tasks_table(result, width)

    def remark(self, result: TaskMatrix) -> str:
        return tasks.statuses(result)

    def detail(self, result: TaskMatrix, index: int) -> Sequence[Block]:
        return [*tasks.task_by_job(result, result.tasks[index]), *tasks.legend(result, self.drawn_width)]

    def on_rows_chosen(self) -> None:
        if self.result:
            row = self.result.tasks[self.rows.cursor]
            self.post_message(ShowInGrid(query={n: [] for n in row.trial_ids}, group=row.task))

    def action_tests(self) -> None:
        self.push(TestsScreen(self.selection))


class TestsScreen(TableScreen[list[FailingTest]]):
    BINDINGS = KEYS["Tests"]
    opened_by = "tasks"
    name_shown = tasks.TESTS.text
    nothing = "No test has failed twice in a task that was never solved."

    def read(self) -> list[FailingTest]:
        return task_matrix(self.store, self.selection).tests

    def table(self, result: list[FailingTest], width: int) -> Table:
        return tasks.tests_table(result)

    def remark(self, result: list[FailingTest]) -> str:
        return tasks.TESTS.note

    def detail(self, result: list[FailingTest], index: int) -> Sequence[Block]:
        test = result[index]
        return [Paragraph(test.test, Tone.STRONG), Paragraph(test.task, Tone.DIM), Paragraph(test.message)]

    def on_rows_chosen(self) -> None:
        if self.result:
            test = self.result[self.rows.cursor]
            self.post_message(ShowInGrid(query={n: [] for n in test.trial_ids}, group=test.test))
