"""Every key. The footer, the help screen and the command palette are all made from this table."""

from textual.binding import Binding, BindingType
from textual.keys import format_key


def key(keys: str, action: str, help: str, footer: str = "", *, shown: str | None = None) -> Binding:
    """`footer` is the short word in the footer, if the key belongs there; `shown` replaces its name there."""
    return Binding(keys, action, footer, show=bool(footer), key_display=shown, tooltip=help)


def key_names(binding: Binding) -> str:
    """A binding's first two keys, as people write them."""
    keys = [name.rpartition("+") for name in binding.key.split(",")[:2]]
    return " ".join(f"{held}{plus}{format_key(name)}".replace("ctrl+", "^") for held, plus, name in keys)


# A narrow footer has room for few keys. These come first, and the rest follow in the table's order.
FOOTER_FIRST = [
    "back", "run", "pane", "diff/file", "filter", "search", "open", "fix first", "tests", "tasks",
    "why", "confirm", "reject", "review", "step", "unfold", "undo",
]  # fmt: skip

KEYS: dict[str, list[BindingType]] = {
    "Grid": [
        key("f", "filter", "Filter by outcome, tag, task, agent, model or job", "filter"),
        key("o", "cycle_outcome", "Show failures, then passes, then all"),
        key("s", "sort", "Sort", "sort"),
        key("b", "group", "Group by job, by task, or not at all", "group"),
        key("number_sign", "keep_tag", "Try the search or the query as a tag, and keep it"),
        key("asterisk", "label_all", "Label every trial on show"),
        key("p", "toggle_preview", "Hide or show the preview"),
        key("escape", "clear", "Clear the search, then the filters"),
    ],
    "Trial": [
        key("tab", "cycle_pane(1)", "Next pane", "pane"),
        key("shift+tab", "cycle_pane(-1)", "Previous pane"),
        key("1", "pane('transcript')", "Transcript"),
        key("2", "pane('terminal')", "Terminal"),
        key("3", "pane('workspace')", "Workspace"),
        key("4", "pane('verifier')", "Verifier"),
        key("5", "pane('findings')", "Findings: suspect steps, tags, causes and the audit"),
        key("less_than_sign", "changed_step(-1)", "Previous step that changed a file"),
        key("greater_than_sign", "changed_step(1)", "Next step that changed a file", "changes", shown="< >"),
        key("J", "neighbour(1)", "Next trial", "trial", shown="J K"),
        key("K", "neighbour(-1)", "Previous trial"),
        key("p", "toggle_summary", "Hide or show the summary"),
        key("f", "fork", "Fork this run at this step", "fork"),
        key("R", "replay", "Replay this run in the background, and grade every step", "replay"),
    ],
    "Workspace": [
        key("d", "toggle_diff", "Switch between the diff and the whole file", "diff/file"),
    ],
    "Steps": [
        key("h,left", "step(-1)", "Previous step"),
        key("l,right", "step(1)", "Next step", "step", shown="h l"),
        key("H,shift+left", "step(-10)", "Ten steps back"),
        key("L,shift+right", "step(10)", "Ten steps on"),
        key("0", "step_edge(-1)", "First step"),
        key("dollar_sign", "step_edge(1)", "Last step"),
        key("left_square_bracket", "tagged_step(-1)", "Previous tagged step"),
        key("right_square_bracket", "tagged_step(1)", "Next tagged step", "tagged", shown="[ ]"),
        key("w", "suspect_step", "Why it failed: the next suspect step", "why"),
        key("z", "zoom", "Fit long runs to the width, or scroll them at full size"),
        key("slash", "search", "Search messages, commands and outputs", "search"),
        key("n", "match(1)", "Next match"),
        key("N", "match(-1)", "Previous match"),
    ],
    "Labelling": [
        key("a", "judge('confirm')", "Confirm a finding; a again for all of them", "confirm"),
        key("x", "judge('reject')", "Reject a finding; x again for all of them", "reject"),
        key("t", "add_tag", "Add a tag at this step, with a note", "tag"),
        key("C", "change_claim", "Change the claim"),
        key("u", "undo", "Undo your last label", "undo"),
        key("r", "next_unreviewed", "Go to the next unreviewed failure", "review"),
    ],
    "SQL": [
        Binding(
            "ctrl+r,f5,ctrl+j", "run", "run", priority=True, tooltip="Run the query (so does Enter after a ;)"
        ),
        key("tab", "app.focus_next", "Next pane", "pane"),
        key("shift+tab", "app.focus_previous", "Previous pane"),
        key("number_sign", "keep_tag", "Try the query as a tag, and keep it", "keep as tag"),
        Binding("ctrl+o", "examples", "examples", priority=True, tooltip="Choose an example query"),
    ],
    "Results": [
        key("h,left", "column(-1)", "Previous column"),
        key("l,right", "column(1)", "Next column"),
    ],
    "Tasks": [key("tab", "tests", "The tests that everybody fails", "tests")],
    "Tests": [key("tab", "leave", "Back to the tasks", "tasks")],
    "Choosing": [
        key("slash", "find", "Choose a job or variant by typing part of its name", "find"),
    ],
    "Compare": [
        key("tab", "cycle_view", "Switch between the tasks and the report", "report"),
        key("s", "swap", "Swap A and B", "swap"),
        key(
            "f", "cycle_cohort", "Switch between all feasible tasks and those that pass undisturbed", "cohort"
        ),
    ],
    "Pair": [
        key("h,left", "step(-1)", "Previous step"),
        key("l,right", "step(1)", "Next step", "step", shown="h l"),
        key("0", "step_edge(-1)", "First step"),
        key("dollar_sign", "step_edge(1)", "Last step"),
        key("left_square_bracket", "landmark(-1)", "Previous difference, fault or fork"),
        key("right_square_bracket", "landmark(1)", "Next difference, fault or fork", "diff", shown="[ ]"),
        key(
            "tab",
            "cycle_view",
            "Switch between the steps and the difference between the workspaces",
            "files",
        ),
        key("a", "attempt(0)", "Another attempt on the left", "attempt", shown="a b"),
        key("b", "attempt(1)", "Another attempt on the right"),
        key("1", "open(0)", "Open the left trial at this step", "open", shown="1 2"),
        key("2", "open(1)", "Open the right trial at this step"),
        key("J", "neighbour(1)", "Next pair", "pair", shown="J K"),
        key("K", "neighbour(-1)", "Previous pair"),
    ],
    "Moving": [
        key("j,down", "move(1)", "Down"),
        key("k,up", "move(-1)", "Up"),
        key("space,pagedown", "page(1)", "A page down"),
        key("pageup", "page(-1)", "A page up"),
        key("ctrl+d", "page(0.5)", "Half a page down"),
        key("ctrl+u", "page(-0.5)", "Half a page up"),
        key("g,home", "edge(-1)", "To the top"),
        key("G,end", "edge(1)", "To the bottom"),
    ],
    "Lists": [key("enter", "choose", "Open what the cursor is on", "open")],
    "Text": [
        key("enter", "choose", "Go to a finding's or a failing test's step, open a subagent, or unfold"),
        key("o", "fold", "Unfold or fold long text", "unfold"),
    ],
    "Dialog": [
        key("escape", "dismiss", "Close"),
        key("down,ctrl+n", "move(1)", "Down"),
        key("up", "move(-1)", "Up"),
        key("pagedown", "move(10)", "A page down"),
        key("pageup", "move(-10)", "A page up"),
    ],
    "Everywhere": [
        key("y", "copy", "Copy the step, file or value"),
        key("e", "page_out", "Read it in $PAGER"),
        key("F", "app.survey('groups')", "What to fix first: the failures in groups", "fix first"),
        key("M", "app.survey('tasks')", "Tasks against jobs: flaky, never solved, broken"),
        key("S", "app.survey('summary')", "Can the score be trusted? Where did time and money go?"),
        key("c", "app.compare", "Compare two jobs or variants", "compare"),
        key("colon", "app.show('sql')", "Query the store in SQL", "SQL"),
        key("A", "app.show('agreement')", "How the rules agree with your labels"),
        key("i", "app.import", "Import a folder and follow it", "import"),
        key("T", "app.cycle_theme", "Switch between the dark, light and plain themes"),
        Binding("ctrl+p", "app.palette", show=False, priority=True, tooltip="Command palette"),
        key("question_mark,f1", "app.help", "Help"),
        key("escape", "back", "Back", "back"),
        key("q", "leave", "Close this screen; from the grid, quit"),
        key("ctrl+c", "app.quit", "Quit"),
    ],
}
