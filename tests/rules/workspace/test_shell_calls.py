import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.workspace import files_at
from store.records import Call, Source, Status, Step
from tests.rules.workspace.support import changes_of, final, sh, tool

A = "/app/a.txt"


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("echo one > a.txt; echo -n two >> a.txt", "one\ntwo"),
        ("printf '%s=%d\\n' a 1 b 2 > a.txt", "a=1\nb=2\n"),
        ("cat > a.txt <<'EOF'\n$x `y` \\n\n  EOF\nEOF", "$x `y` \\n\n  EOF\n"),
        ("cat <<EOF | sudo tee a.txt > /dev/null\n\\$5\nEOF", "$5\n"),
        ('F=a.txt; N=me; cat > "$F" <<EOF\nhi $N\nEOF', "hi me\n"),
        ("{ echo a; echo b; } > a.txt", "a\nb\n"),
        ("mkdir d && cd d && echo x > b.txt && mv b.txt ../a.txt && cd .. && rmdir d", "x\n"),
        ("(cd /tmp); echo x > a.txt", "x\n"),
        ("printf 'aa\\nb\\na\\n' > a.txt; sed -i 's/a/c/' a.txt; sed -i 2d a.txt", "ca\nc\n"),
        ("rm -f a.txt; echo x >> a.txt", "x\n"),
        ("echo x > a.txt && chmod +x a.txt && ls && python3 -c 'print(1)'", "x\n"),
        ("apply_patch <<'P'\n*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch\nP", "x\n"),
    ],
)
def test_exact(command, content):
    assert final(command) == {A: (content, "exact")}


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("cat > a.txt <<EOF\n$HOME\nEOF", "$HOME\n"),
        ("cat > a.txt <<'EOF'\nnever closed\n", "never closed\n"),
        ("echo x >> a.txt", "x\n"),
        ("touch a.txt", ""),
        ("echo x > a.txt; cat a.txt > a.txt", ""),
        ("grep -q x f || echo x > a.txt; true", "x\n"),
        ("for i in 1 2; do echo x >> a.txt; done", "x\n"),
        ("echo x > a.txt; make", "x\n"),
        ("echo x > a.txt; date >> a.txt", "x\n"),
        ("echo x > a.txt &", "x\n"),
        ("echo x > a.txt; cp $f $g", "x\n"),
        ("sh -c 'echo -e x > a.txt'", "x\n"),
    ],
)
def test_partial(command, content):
    assert final(command) == {A: (content, "partial")}


@pytest.mark.parametrize(
    "command",
    [
        "ls > a.txt",
        "openssl genrsa -out a.txt",
        "sed -i 's/^/#/' a.txt",
        "cp /etc/motd a.txt",
        "git checkout -- a.txt",
        "python3 -c \"open('a.txt', 'w')\"",
        "python3 - <<'EOF'\nfrom pathlib import Path\np = Path('a.txt')\np.write_text('')\nEOF",
    ],
)
def test_unknown(command):
    assert final("echo x > a.txt", command) == {A: (None, "unknown")}


@pytest.mark.parametrize(
    "call",
    [
        sh("echo x > /no/a.txt", "bash: /no/a.txt: No such file or directory", None),
        sh("cp a.txt b.txt && echo x > c.txt", "cp: cannot stat 'a.txt': No such file or directory", None),
        sh("make && echo x > a.txt", "make: *** no rule", 2),
        sh("true || echo x > a.txt"),
        sh("f() { echo x > a.txt; }"),
        sh("echo x > /dev/null 2>&1"),
        Call(
            "Bash", {}, "echo x > a.txt; ls", "<tool_use_error>Blocked</tool_use_error>", status=Status.FAILED
        ),
    ],
)
def test_what_failed_or_never_ran_changes_nothing(call):
    assert changes_of(call) == []


def test_a_file_is_exact_until_a_program_runs_and_again_once_it_is_shown():
    calls = ["echo x > a.txt", "ls", "./build"]
    changes = changes_of(*calls)
    assert [files_at(changes, step)[A].fidelity for step in (1, 2, 3)] == ["exact", "exact", "partial"]
    assert len(changes) == 1
    assert final(*calls, "echo y >> a.txt")[A] == ("x\ny\n", "partial")
    assert final(*calls, sh("cat a.txt", "x\n"), "echo y >> a.txt")[A] == ("x\ny\n", "exact")


def test_running_a_script_leaves_the_script_itself_exact():
    files = final("echo x > a.txt", "echo 'import os' > s.py; python3 s.py")
    assert (files["/app/s.py"][1], files[A][1]) == ("exact", "partial")


def test_a_program_in_the_background_goes_on_casting_doubt():
    assert final("./server &", "echo x > a.txt", "ls")[A] == ("x\n", "partial")


def test_what_follows_a_time_out_may_not_have_run():
    files = final(sh("echo x > a.txt; sleep 99; echo y > b.txt", code=124))
    assert (files[A][1], files["/app/b.txt"][1]) == ("exact", "partial")


def test_a_missing_result_counts_as_success_only_if_the_agent_went_on():
    files = final(sh("echo x > a.txt", None, None), sh("echo y > b.txt", None, None))
    assert (files[A][1], files["/app/b.txt"][1]) == ("exact", "partial")


def test_the_working_directory():
    write = "echo x > a.txt"
    assert final("cd /srv", write) == {"/srv/a.txt": ("x\n", "exact")}
    assert final("cd /srv && ls", write) == {"/srv/a.txt": ("x\n", "partial")}
    assert final(sh("cd /no", "bash: cd: /no: No such file or directory", 1), write) == {A: ("x\n", "exact")}
    assert final(sh(write, workdir="/srv"), write).keys() == {"/srv/a.txt", A}
    assert final(Step(0, Source.SYSTEM, "Every action runs in a new subshell."), "cd /srv", write).keys() == {
        A
    }
    assert final("cd $X; " + write) == {"…/a.txt": ("x\n", "partial")}
    assert final(write, workdir=None) == {"a.txt": ("x\n", "exact")}
    assert final(write, sh("pwd", "/srv\n"), workdir=None).keys() == {"/srv/a.txt"}


def test_a_relative_and_an_absolute_path_may_be_one_file():
    assert final("echo x > a.txt", "echo y > /app/a.txt", workdir=None)["a.txt"] == ("x\n", "partial")


def test_folders_are_copied_moved_and_removed_whole():
    made = "mkdir d && echo x > d/a.txt && mkdir e"
    assert final(made) == {"/app/d/a.txt": ("x\n", "exact"), "/app/e/": (None, "exact")}
    assert final(made, "mv d e")["/app/e/d/a.txt"] == ("x\n", "exact")
    assert final(made, "cp -r d e", "rm -rf d e") == {}
    assert final("echo x > a.txt; echo y > b.md", "rm *.txt").keys() == {"/app/b.md"}


def typed(keys, screen):
    return Call("bash_command", {"keystrokes": keys}, keys, screen, on_screen=True)


def test_keys_count_where_the_screen_shows_a_shell():
    keys = "echo x > a.txt\n"
    assert final(typed(keys, f"me@box:/srv$ {keys}me@box:/srv$ ")) == {"/srv/a.txt": ("x\n", "exact")}
    assert final(typed(keys, f">>> {keys}SyntaxError\n>>> ")) == {A: ("x\n", "partial")}
    assert final(typed(keys.strip(), f"me@box:/app$ {keys}")) == {}
    for odd in ("echo 'a\tb' > a.txt\n", 'echo "a!b" > a.txt\n'):
        assert final(typed(odd, f"me@box:/app$ {odd}"))[A][1] == "partial"


WORDS = "echo cat cp mv rm -r -rf mkdir -p touch ln tee sed -i printf cd python3 -c git apply patch"
WORDS += " a a/b / . .. ~ '' * $x"
WORDS += " > >> < << <<< 2>&1 | && || ; & ( ) { } ! x= export bash s/a/b/ % -- -o dd of= sort \\ set exec"


@given(st.lists(st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=12).map(" ".join), max_size=6))
def test_any_commands_give_well_formed_changes(commands):
    changes = changes_of(tool("write", path="a/b", content="x"), *commands)
    assert len({(change.step, change.path) for change in changes}) == len(changes)
    assert all(change.note for change in changes if change.fidelity != "exact")


def test_a_failed_copy_may_leave_a_folder_with_a_files_name():
    failed = sh("cp -r . a.txt", "cp: cannot copy a directory, '.', into itself, 'a.txt'", 1)
    assert final(failed, "echo x > b.txt; mv b.txt a.txt")[A] == ("x\n", "partial")
