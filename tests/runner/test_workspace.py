import json

import pytest


@pytest.fixture
def trial(tmp_path, runner):
    """Import a trial that writes these files, one a step."""

    def make(files):
        steps = [
            {
                "step_id": number,
                "source": "agent",
                "message": "",
                "tool_calls": [
                    {
                        "tool_call_id": "c",
                        "function_name": "write",
                        "arguments": {"path": path, "content": text},
                    }
                ],
                "observation": {"results": [{"source_call_id": "c", "content": "Wrote it."}]},
            }
            for number, (path, text) in enumerate(files, 1)
        ]
        file = tmp_path / "job/demo/agent/trajectory.json"
        file.parent.mkdir(parents=True)
        file.write_text(
            json.dumps({"schema_version": "ATIF-v1.6", "agent": {"name": "demo"}, "steps": steps})
        )
        runner("import", "job")

    return make


def test_the_tree_the_diff_and_the_content_are_printed_as_text(trial, runner):
    trial([("/app/a.txt", "one\n"), ("/app/a.txt", "two \x1b]52;c;x\x07\r\n"), ("/app/later.txt", "")])
    shown = runner("show", "demo", "--workspace", "--step", 2).stdout
    for part in (
        "/app/\n  a.txt  exact",
        "modified at step 2",
        "-one\n+two ␛]52",
        "programs write for themselves",
    ):
        assert part in shown
    assert "later.txt" not in shown
    rows = json.loads(runner("show", "demo", "--workspace", "--step", 1, "--format", "json").stdout)
    assert [(row["path"], row["content"], row["fidelity"]) for row in rows] == [
        ("/app/a.txt", "one\n", "exact")
    ]


def test_no_path_leaves_the_folder(trial, runner, tmp_path):
    outside = tmp_path / "outside.txt"
    paths = ["../outside.txt", str(outside), "~/home.txt", "/app/.git/config", "/nul\0\x1b", "/" + "x" * 300]
    trial([*((path, "text") for path in paths), ("/app/a.txt", "é\r\n")])
    said = runner("show", "demo", "--workspace", "--into", "out").stderr
    out = tmp_path / "out"
    assert not outside.exists()
    assert {str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()} == {
        "_up/outside.txt", str(outside)[1:], "_home/home.txt", "app/_git/config", "nul␀␛", "app/a.txt",
    }  # fmt: skip
    assert (out / "app/a.txt").read_bytes() == "é\r\n".encode()
    assert "not written: /xxx" in said


def test_a_folder_that_holds_anything_is_refused(trial, runner, tmp_path):
    trial([("/app/a.txt", "theirs")])
    (tmp_path / "mine").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/app").symlink_to(tmp_path / "mine")
    assert "is not empty" in runner("show", "demo", "--into", "out", ok=False).stderr
    assert not any((tmp_path / "mine").iterdir())
