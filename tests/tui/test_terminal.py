"""The real command, on a real pty."""

import base64
import re

import psutil

from store.records import Label, Verdict
from store.writing.labels import save_label
from tests.tui.made_up import bash, call, imported, step, write_nightly, write_trial
from tests.tui.terminal import SEQUENCE, Terminal

# It would write the clipboard, set the title, move the cursor, turn text round, or be taken for markup.
NASTY = "[/bold]\x1b]52;c;Zm9v\x07\x1b]0;x\x1b\\\x1b[7777H\x9b7777J\x1bP+q\x1b\\\u202e\r\x08[@click=app.quit]"
FILE_NAME = NASTY.replace("/", "")
# Colours, cursor moves and modes: all that the reviewer itself sends.
OURS = re.compile(r"\x1b\[([0-9;]*m|\d{1,3};\d{1,3}H|\?\d+(h|l|\$p)|[<>=][0-9;]*u)")


def write_nasty_store(folder, db):
    steps = [
        step(bash(f"echo '{NASTY}'", NASTY), message=NASTY, reasoning_content=NASTY),
        step(call(NASTY, NASTY, **{NASTY: NASTY})),
        step(call("write", "Wrote it", path=f"/app/{FILE_NAME}.py", content=f"# {NASTY}\n")),
        step(message=f"The task is complete {NASTY}"),
    ]
    crash = {"exception_type": NASTY, "exception_message": NASTY}
    verifier = f"FAILED t.py::test_{FILE_NAME} - {NASTY}\n"
    job = folder / FILE_NAME
    write_trial(
        job, NASTY, steps, name=FILE_NAME, agent=NASTY, model=NASTY, verifier=verifier, exception_info=crash
    )
    store = imported(db, job)
    [(key, digest)] = store.query("select key, digest from stored.trials")
    save_label(store, Label(key, digest, Verdict.ADD, NASTY, steps=[2], note=NASTY, author=NASTY))
    return job


def test_nothing_in_a_trajectory_reaches_the_terminal_as_a_sequence_or_as_markup(tmp_path, db):
    job = write_nasty_store(tmp_path, db)
    with Terminal(job, "--db", db, size=(200, 60), env={"PAGER": "sed s/^/paged:/"}) as terminal:
        terminal.wait_for("[/bold]␛]52;c;Zm9v␇")
        terminal.wait_for("Following")
        for keys, then in [
            ("f", "outcome"),
            ("agent\r", "esc clears"),
            ("b", "Grouped by task"),
            ("t", "A tag of your own"),
            ("bold\r", "A note on [/bold]␛"),
            ("\r", "Saved: add [/bold]␛"),
            ("\r", "1 transcript"),
            ("2", "# step 2"),
            (">", "created at step 4"),
            ("5", "This trial"),
            ("10ll", "3 of 5"),
            ("e", "paged:[/bold]␛"),
        ]:
            terminal.press(keys, then)
        terminal.wait_for("1 transcript")
        terminal.press("y", "Copied")
        terminal.press(":", "read-only")
        terminal.press("select output, tool from calls;\r", "3 rows")
        terminal.press("\t\t", "^o examples")
        terminal.press("\x15select error(name) from trials;\r", "Invalid Input Error")
        terminal.press("\x03")
        assert terminal.finish() == 0

    written = terminal.written.decode()
    [copied] = re.findall(r"\x1b\]52;c;([\w+/=]*)\x07", written)
    assert "[/bold]␛]52;c;Zm9v␇" in base64.b64decode(copied).decode()
    rest = OURS.sub("", written.replace(f"\x1b]52;c;{copied}\x07", "").replace("\x1b]22;default\x07", ""))
    assert not re.findall("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e].{0,12}", rest)
    assert "[@click=app.quit]" in rest


def test_no_color_sends_no_colour(nightly):
    with Terminal("--db", nightly, env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("edit /app/add.py")
        terminal.press("\r", "1 transcript")
        terminal.press("\x03")
        assert terminal.finish() == 0
    styles = [code[2:-1] for code in SEQUENCE.findall(terminal.written.decode()) if code.endswith("m")]
    assert {int(part or 0) for style in styles for part in style.split(";")} <= {0, 1, 2, 3, 4, 7, 39, 49}


def test_the_importer_dies_with_the_reviewer(tmp_path, db):
    with Terminal(write_nightly(tmp_path), "--db", db) as terminal:
        terminal.wait_for("Following 5 trials")
        children = psutil.Process(terminal.process.pid).children(recursive=True)
    assert children
    _, alive = psutil.wait_procs(children, timeout=10)
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]


def test_keys_that_arrive_in_one_burst_act_in_turn(nightly):
    with Terminal("--db", nightly) as terminal:
        terminal.wait_for("edit /app/add.py")
        terminal.press("fcleanup\r/needle\r\rtone_shot\rquoted text\r5", "Saved: add Did not check at step 2")
        terminal.press(":select note || '!' from labels;\r", "quoted text!")


def test_a_label_made_just_before_quitting_is_kept(nightly, runner):
    with Terminal("--db", nightly) as terminal:
        terminal.wait_for("edit /app/add.py")
        terminal.press("x", "Reject which")
        terminal.press("1q")
        assert terminal.finish() == 0
    assert "untested_change" in runner("sql", "select tag from labels").stdout


def test_without_a_terminal_or_with_a_missing_path_it_says_so(runner, db):
    assert "needs a terminal" in runner("view", ok=False).stderr
    assert "nowhere: no such file or folder" in runner("view", "nowhere", ok=False).stderr
    assert not db.exists()
