import json

from runner.harness.table import benchmark_tasks
from tests.runner.model_server import ModelServer, say
from tests.runner.sandbox.support import needs_sandbox


@needs_sandbox
def test_one_command_runs_the_matrix_into_the_store(runner, tmp_path):
    def chatty_under_strict(request):
        [prompt] = [message["content"] for message in request["messages"]]
        task = next(task for task in benchmark_tasks() if task.text in prompt)
        return say("Preflight is done.\n" * ("Preflight" in prompt) + task.reference_reply())

    (tmp_path / "mine.txt").write_text("Please: {task}")
    with ModelServer(chatty_under_strict) as server:
        runner(
            *("batch", "harness", "-m", "tiny", "--base-url", server.url, "-e", "bubblewrap", "--no-oracle"),
            *("--harness", "strict", "--harness", "mine.txt", "-i", "sold-out", "-i", "fix-slug"),
            env={"XDG_CACHE_HOME": str(tmp_path / "cache")},
        )
    query = "select task, variant, outcome, failure_label from trials order by all"
    assert [list(row.values()) for row in json.loads(runner("sql", query, "--format", "json").stdout)] == [
        ["fix-slug", "mine", "passed", None],
        ["fix-slug", "strict", "passed", None],
        ["sold-out", "mine", "passed", None],
        ["sold-out", "strict", "failed", "format_violation"],
    ]
    assert len(server.requests) == 4
    assert not any("tools" in request for request in server.requests)
