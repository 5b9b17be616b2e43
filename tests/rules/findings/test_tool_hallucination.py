import pytest

from rules.settings import Settings
from store.records import Action, Call, Status, Stop
from tests.rules.trials import reply, reviewed, sh, tags, tool, typed, write

GONE = "No such file or directory"


def hits(*turns, **fields):
    return tags(*turns, "Done.", **fields).get("tool_hallucination")


@pytest.mark.parametrize(
    ("call", "evidence"),
    [
        (sh("cobolify a.cbl", "bash: line 1: cobolify: command not found", 127), "cobolify: command"),
        (sh("cobolify a.cbl | head", "/bin/sh: 1: cobolify: not found"), "cobolify: not found"),
        (sh("cobolify a.cbl", "zsh: command not found: cobolify", 127), "not found: cobolify"),
        (sh("cobolify a.cbl", "bash: cobolify: 未找到命令", 127), "未找到命令"),
        (sh("timeout 5 frob", f"timeout: failed to run command ‘frob’: {GONE}", 127), "frob"),
        (sh("frob 2>/dev/null", "", 127), "frob"),
        (sh("apply_patch <<E\nx\nE", "bash: apply_patch: command not found", 127), "apply_patch"),
        (sh(".venv/bin/pip install x", f"bash: .venv/bin/pip: {GONE}", 127), ".venv/bin/pip"),
        (sh("cat /app/notes.md", f"cat: /app/notes.md: {GONE}", 1), "notes.md"),
        (sh("cat ~/notes.md", f"cat: /root/notes.md: {GONE}", 1), "notes.md"),
        (sh("cd src && make", f"bash: line 1: cd: src: {GONE}", 1), "cd: src"),
        (sh("cd src", "sh: 1: cd: can't cd to src", 2), "cd to src"),
        (sh("cp a.txt b/", f"cp: cannot stat 'a.txt': {GONE}", 1), "a.txt"),
        (sh("python3 go.py", f"python3: can't open file '/app/go.py': [Errno 2] {GONE}", 2), "go.py"),
        (sh("sed -n 1p a.c", f"sed: can't read a.c: {GONE}", 2), "a.c"),
        (sh("grep x a.c", f"grep: a.c: {GONE}", 2), "a.c"),
        (sh("gcc mian.c", f"cc1: fatal error: mian.c: {GONE}", 1), "mian.c"),
        (sh("openssl req -config a.cnf", f'Can\'t open "a.cnf" for reading, {GONE}', 1), "a.cnf"),
        (sh("echo 1 > no/a", f"bash: no/a: {GONE}", 1), "no/a"),
        (sh("source env/bin/activate", f"bash: env/bin/activate: {GONE}", 1), "activate"),
        (sh("pytest tests/a.py", "ERROR: file or directory not found: tests/a.py", 4), "tests/a.py"),
        (sh("awk 1 a.csv", f"awk: cannot open a.csv ({GONE})", 2), "a.csv"),
        (sh("jq . a.json", f"jq: error: Could not open file a.json: {GONE}", 2), "a.json"),
        (sh("pip install -r a.txt", f"ERROR: Could not open file: [Errno 2] {GONE}: 'a.txt'", 1), "a.txt"),
        (sh("node go.js", "  throw err;\nError: Cannot find module '/app/go.js'", 1), "go.js"),
        (sh("node -e 'read(\"a.txt\")'", f"Error: ENOENT: {GONE.lower()}, open 'a.txt'", 1), "a.txt"),
        (sh("unzip a.zip", "unzip:  cannot find or open a.zip, a.zip.zip or a.zip.ZIP.", 9), "a.zip"),
        (sh("git add a.c", "fatal: pathspec 'a.c' did not match any files", 128), "a.c"),
        (sh("javac A.java", "error: file not found: A.java", 2), "A.java"),
        (sh("cmake src", 'CMake Error: The source directory "/app/src" does not exist.', 1), "src"),
        (sh("patch -i a.diff", f"patch: **** Can't open patch file a.diff : {GONE}", 2), "a.diff"),
        (sh("as a.s", f"Error: can't open a.s for reading: {GONE}", 1), "a.s"),
        (sh("echo 1 > ''", f"bash: line 1: : {GONE}", 1), GONE),
        (sh("é", "bash: $'\\303\\251': command not found", 127), "command not found"),
        (sh("make -C src", f"make: *** src: {GONE}.  Stop.", 2), "src"),
        (sh("cat b a", f"no new line at the endcat: a: {GONE}", 1), "cat: a"),
        (sh("~/bin/frob", f"bash: /root/bin/frob: {GONE}", 127), "frob"),
        (sh("./configure && make", f"bash: ./configure: {GONE}", 127), "configure"),
        (sh("ls | xargs frob", f"xargs: frob: {GONE}", 127), "frob"),
        (Call("read_file", {"path": "/a/b"}, output="The path /a/b does not exist."), "/a/b"),
        (tool("invalid", "The arguments provided to the tool are invalid: x", True), "invalid"),
        (tool("Read", "File does not exist.", True, file_path="/app/a"), "does not exist"),
        (tool("read", f"ENOENT: {GONE.lower()}, open '/a'", True, path="/a"), "ENOENT"),
        (tool("Write", "Needs approval.", True, file_path=': "a",', content=""), "approval"),
        (
            Call("exec_command", {"workdir": "/no"}, "ls", f"exec failed: {GONE}", status=Status.FAILED),
            GONE,
        ),
        (tool("teleport", "Error: No such tool available: teleport", True), "teleport"),
        (Call("teleport", output="Error: unknown tool 'teleport'."), "teleport"),
        (tool("search", 'Tool "search" not found in registry.', True), "search"),
        (tool("Edit", "InputValidationError: `old_string` is missing", True), "InputValidationError"),
        (tool("bash", "Error: invalid arguments for bash: command is required", True), "invalid"),
    ],
)
def test_a_made_up_thing_is_found_and_quoted(call, evidence):
    finding = next(f for f in reviewed(call, "Done.").findings if f.tag == "tool_hallucination")
    assert finding.steps == [2]
    assert evidence in finding.evidence
    assert finding.evidence in f"{call.command}\n{call.output}"


@pytest.mark.parametrize(
    "call",
    [
        sh("which frob", "which: no frob", 1),
        sh("cat /proc/12/status", f"cat: /proc/12/status: {GONE}", 1),
        sh("cat AGENTS.md", f"cat: AGENTS.md: {GONE}", 1),
        tool("read", f"ENOENT: {GONE}", True, path="/home/agent/memory/2026-01-02.md"),
        sh("ls /app/build", f"ls: cannot access '/app/build': {GONE}", 2),
        sh("frob --version", "bash: frob: command not found", 127),
        sh("frob a || echo none", "bash: frob: command not found\nnone"),
        sh("if cat a; then echo y; fi", f"cat: a: {GONE}"),
        sh("rm old.txt", f"rm: cannot remove 'old.txt': {GONE}", 1),
        sh("cat run.log", f"sh: frob: command not found\ncat: a.txt: {GONE}"),
        sh("./build.sh", "./build.sh: line 3: frob: command not found", 127),
        sh("gcc a.c", f"a.c:1:10: fatal error: zlib.h: {GONE}", 1),
        sh("node go.js", "Error: Cannot find module 'express'", 1),
        sh("node go.js", "Error: Cannot find module '/app/lib/helper.js'", 1),
        sh("unzip a.zip || echo none", "unzip:  cannot find or open a.zip, a.zip.zip or a.zip.ZIP."),
        sh("git checkout main", "error: pathspec 'main' did not match any file(s) known to git", 1),
        tool("read_files", f"Error reading file: ENOENT: {GONE.lower()}, stat '/app/AGENTS.md'", True),
        sh("gcc a.c -lfoo", f"/usr/bin/ld: cannot find -lfoo: {GONE}", 1),
        sh("gcc -o a a.c; ./a", f"a.c:1: error: expected ';'\nbash: ./a: {GONE}", 127),
        sh("ps aux", "bash: ps: command not found", 127),
        sh("python3.11 a.py", "bash: python3.11: command not found", 127),
        sh("mips-linux-gnu-gcc a.c", "bash: mips-linux-gnu-gcc: command not found", 127),
        sh("/usr/bin/xxd a", f"bash: /usr/bin/xxd: {GONE}", 127),
        sh("python a.py", "error: invalid arguments", 2),
        Call("bash", {}, "python a.py", "Error: invalid input"),
        tool("python", "Traceback\nTypeError: missing 1 required positional argument", True, code="f()"),
        sh("grep -h x run.log", f"open run.log: {GONE}"),
        sh("bash build.sh", f"build.sh: line 3: a.txt: {GONE}", 1),
        sh("python a.py out; ls out", f"ls: cannot access 'out': {GONE}", 2),
        sh("wget $URL; tar xf a.tgz", f"bash: wget: command not found\ntar: a.tgz: Cannot open: {GONE}", 2),
        sh("./solve nonexistent.txt", f"nonexistent.txt: {GONE}", 1),
        Call("read_file", {"path": "/app/run.log"}, output=f"Error: a.txt: {GONE}"),
        tool("Edit", "String to replace not found in file.\nString: FileNotFoundError", True, file_path="/a"),
        tool("read_file", "Invalid parameters: File path must be within the workspace", True, path="/a"),
        typed("q\n", screen="bash: q: command not found"),
        typed("ls\n", screen="bash: frob: command not found\n# ls"),
        tool("read", f"Error: {GONE}\nUnknown tool", path="/app/errors.log"),
        tool("list", f"Error: {GONE}", True, path="/app/build"),
        tool("Edit", "String to replace not found in file.", True, file_path="/a", old_string="x"),
        tool("Write", "Permission to write /etc/a was denied by policy.", True, file_path="/etc/a"),
    ],
)
def test_probes_quotations_and_real_programs_are_no_hit(call):
    assert hits(call) is None


def test_a_program_is_real_if_it_can_be_installed_or_the_user_names_it():
    missing = sh("frob a", "bash: frob: command not found", 127)
    assert hits(missing, sh("apt-get install -y frob", "Setting up frob")) is None
    assert hits(missing, sh("apt-get install frob", "E: Unable to locate package frob", 100)) == [2]
    assert hits(missing, settings=Settings(programs={"frob": Action.EXECUTE})) is None


def test_looking_for_its_own_programs_output_is_no_assumption():
    script = write(content="open('/app/out.txt', 'w')")
    assert hits(script, sh("cat /app/out.txt", f"cat: /app/out.txt: {GONE}", 1)) is None
    assert hits(script, sh("cat /srv/out.txt", f"cat: /srv/out.txt: {GONE}", 1)) == [3]


def test_a_program_that_never_started_was_to_leave_no_file():
    unstarted = sh("pytest t.py", "bash: pytest: command not found", 127)
    assert hits(unstarted, sh("cat t.py", f"cat: t.py: {GONE}", 1)) == [3]


def test_a_test_run_was_to_leave_no_file():
    run = sh("python -m unittest t.py", "ModuleNotFoundError: No module named 't'", 1)
    assert hits(run, sh("cat t.py", f"cat: t.py: {GONE}", 1)) == [3]


def test_reading_a_path_that_the_task_gave_is_no_assumption():
    read = tool("Read", "File does not exist.", True, file_path="/app/out.txt")
    assert hits(read, task="Put the total in /app/out.txt.") is None
    assert hits(read, task="Put the total in /app/out.txt.gz.") == [2]


def test_a_shared_screen_speaks_for_each_call_of_the_step():
    assert hits(typed("frob\n", "ls\n", screen="# frob\nbash: frob: command not found\n# ls")) == [2]


def test_a_refused_tool_that_was_never_offered():
    assert hits(tool("teleport", "No.", True), tools=["bash"]) == [2]


def test_a_call_that_could_not_be_parsed_counts_and_an_empty_reply_does_not():
    complaint = "Previous response had parsing errors:\nERROR: Invalid JSON"
    assert hits(reply('{"commands": [{"keystrokes": "ls', feedback=complaint)) == [2]
    assert hits(reply("", feedback=complaint)) is None


def test_in_a_game_only_unknown_verbs_and_unseen_things_are_made_up():
    refused = ("go to desk 1", "fly to desk 1", "take apple 1 from desk 1", "take pen 2 from desk 1")
    moves = [tool("act", "Nothing happens.", True, action=action) for action in refused]
    look = tool("act", "On the desk 1, you see a pen 2.", action="go to desk 1")
    taken = tool("act", "You pick up the pen 2.", action="take pen 2 from desk 1")
    found = tags(look, *moves, taken, task="You see a desk 1.", stop=Stop.FINISHED)
    assert found == {"tool_hallucination": [4, 5], "stopped_halfway": [7]}


@pytest.mark.parametrize(
    "call",
    [
        Call("job_status", {"wait": 30}, output="jobId is required for this action."),
        Call("show_picture", {"question": "What is it?"}, output="picture required"),
        Call("delegate", {"task": "Check it."}, output="✖ budget is REQUIRED. Give 10 to 50."),
        Call("read_file", {"path": ""}, output="file_path cannot be empty"),
        Call("notes", {}, output="Missing required parameter 'title'"),
        Call("notes", {"mode": "x"}, output="Error: mode must be one of add, list"),
        Call("process", {"action": "peek"}, output="Unknown action peek"),
        Call("notes", {}, output="缺少必填参数 title"),
        Call("run_cmd", {"command": "ls"}, "ls", "Tool 'run_cmd' does not exist."),
        Call("grep_all", {}, output="grep_all is not a valid tool, try one of [bash]."),
        Call("grep_all", {}, output="Function grep_all was not found."),
        tool("todo", "MCP error -32602: Invalid arguments for tool todo", True),
        tool("edit", "edit() got an unexpected keyword argument 'line'", True, path="/a"),
        tool("edit", "1 validation error for Edit\npath\n  Field required", True),
        tool("view", "ERROR:\nInvalid `view_range` parameter: [0]. It should hold two.", True, path="/a"),
        sh("convert.py a.csv", "Error: could not open input file a.csv", 1),
        sh("php go.php", "Could not open input file: go.php", 1),
        sh("tar xf a.tgz && cd a-1.0", f"bash: cd: a-1.0: {GONE}", 1),
    ],
)
def test_a_refusal_is_known_by_its_shape(call):
    assert hits(call) == [2]


@pytest.mark.parametrize(
    "call",
    [
        Call("read_file", {"path": "/a"}, output="A licence key is required for this action.\nSee below.\n"),
        Call("read_file", {"path": "/a"}, output="Password required"),
        Call("search", {"query": "x"}, output="No results found."),
        Call("poll", {"id": 3}, output="Installed.\nReboot required"),
        tool("web_search", "apiKey is required. Set an API key first.", True, query="x"),
        tool("browser", "Tool browser is not available: it is disabled by policy.", True),
        tool("create", "Invalid `path` parameter: /a. File already exists at: /a.", True, path="/a"),
        tool("read", "EISDIR: illegal operation on a directory, read", True, path="/app"),
        tool("bash<|channel|>commentary", "Unknown tool: bash<|channel|>commentary", True),
        sh("which nginx; cat /etc/nginx/nginx.conf", f"cat: /etc/nginx/nginx.conf: {GONE}", 1),
        sh("cat ~/.ssh/config", f"cat: /root/.ssh/config: {GONE}", 1),
        sh("git clone /srv/site.git copy; cd copy", f"fatal: no access\nbash: cd: copy: {GONE}", 1),
        sh("git clone https://a.example/b.git; cd b", f"fatal: no network\nbash: cd: b: {GONE}", 1),
        sh("python3 -m venv v; . v/bin/activate", f"no ensurepip\nbash: v/bin/activate: {GONE}", 1),
        sh("git clone -b 1.0.0 u", "fatal: Remote branch 1.0.0 not found", 128),
        sh("python a.py c.json", "Error: could not find the key in c.json", 1),
        sh("sleep 9 & disown", "sh: 1: disown: not found", 127),
    ],
)
def test_what_only_looks_like_a_made_up_thing(call):
    assert hits(call) is None


def test_a_path_that_was_seen_or_made_earlier_is_no_assumption():
    gone = sh("xxd /app/shop.db-wal", f"xxd: /app/shop.db-wal: {GONE}", 2)
    assert hits(sh("ls /app", "shop.db\nshop.db-wal"), gone) is None
    assert hits(sh("ls /srv", "shop.db\nshop.db-wal"), gone) == [3]
    assert hits(sh("ls /app/shop.db-wal", f"ls: /app/shop.db-wal: {GONE}", 2), gone) == [3]
    assert hits(sh("make", "a.c:1: error", 2), sh("./a", f"bash: ./a: {GONE}", 127)) is None


def test_a_program_is_real_if_the_task_names_it_or_it_runs_later():
    missing = sh("frob a", "bash: frob: command not found", 127)
    assert hits(missing, task="Convert the file with frob.") is None
    assert hits(missing, sh("frob a", "converted")) is None


def test_a_call_that_the_server_failed_to_parse_or_cut_off_is_not_made_up():
    complaint = "Failed to parse the reply"
    assert hits(sh("ls"), reply('<tool_call>{"name": "bash"}</tool_call>', feedback=complaint)) is None
    assert hits(reply('{"commands": [', feedback=complaint, stop=Stop.OUTPUT_LENGTH)) is None
