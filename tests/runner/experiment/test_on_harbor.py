import json
import shutil

import pytest

from runner.experiment import wording
from store.db.database import Store
from tests.runner.experiment.support import effects, pairs
from tests.runner.model_server import ModelServer, replies, say, turn_of
from tests.runner.replay.support import foreign_trial, two_tests
from tests.runner.sandbox.support import make_task, needs_sandbox

pytestmark = needs_sandbox


def bash(*commands, **more):
    return say(calls=[("bash", {"command": command}) for command in commands], **more)


@pytest.fixture
def task(tmp_path):
    return make_task(tmp_path / "tasks" / "t")


def batch(runner, task, server, *words):
    model = ("-m", "tiny", "--base-url", server.url)
    runner("batch", task, *model, "-e", "bubblewrap", "--no-oracle", *words)


def test_an_experiment_whose_refresh_reads_the_working_folder(runner, db, task):
    def answer(request):
        """Gives up after a missing result, unless it is shown that the file is there."""
        seen, turn = json.dumps(request["messages"]), turn_of(request)
        if turn < 3:
            return bash(*(f"echo {n} | tee {turn}-{n}.txt" for n in range(3)))
        lost = wording.UNAVAILABLE in seen and "0-1.txt (2 bytes)" not in seen
        return bash("test -f 0-1.txt && touch done") if turn == 3 and not lost else say("That is all.")

    with ModelServer(answer) as server:
        model = ("-m", "tiny", "--base-url", server.url, "-e", "bubblewrap")
        design = ("--condition", "missing", "--delay", "2,20", "--operation", "refresh,ablated")
        runner("paired", task, *model, *design)
    assert effects(db, "operation = 'refresh' and executed") == {"rescued": 1}
    assert effects(db, "operation = 'ablated' or not executed") == {"both_failed": 3}
    fork, baseline, treated = next(pair for pair in pairs(db) if pair[2].reward)
    assert (fork.fault_step, fork.fork_step) == (3, 4)
    assert treated.steps[:4] == baseline.steps[:4]
    faulted = treated.steps[2]
    assert [call.output for call in faulted.calls] == ["0\n", wording.UNAVAILABLE, "2\n"]
    assert faulted.notes["fault"]["true_output"] == "1\n"
    assert sum(turn_of(request) == 0 for request in server.requests) == 1


def test_would_a_higher_output_limit_have_rescued_it(runner, db, task):
    # The random key must come back as recorded, or the second command fails.
    def answer(request):
        if turn_of(request) == 0:
            return bash("head -c 9 /dev/urandom | base64 | tee key; printf 'a\\0\\377\\r\\n'")
        key = request["messages"][3]["content"].split()[0]
        long = bash(f"grep -qF -- '{key}' key && touch done", reasoning="think " * 200)
        return long if turn_of(request) == 1 else say("Done.")

    with ModelServer(answer) as server:
        batch(runner, task, server, "--max-tokens", 150)
        done = runner("fork", "t__", "--max-tokens", 2000, "-k", 2)
    assert "both branches ask for it again" in done.stderr
    assert effects(db, "operation = 'max_tokens=2000' and fork_step = 3") == {"rescued": 2}
    assert Store(db).query("select count(*) from trials where role = 'attempt'") == [(1,)]


def test_a_message_after_the_final_answer_and_another_model(runner, db, task):
    def answer(request):
        moved = request["model"] == "large" or request["messages"][-1]["content"] == "Not yet."
        return (
            bash("touch done") if moved and "touch" not in json.dumps(request["messages"]) else say("Done.")
        )

    with ModelServer(answer, models=("tiny", "large")) as server:
        batch(runner, task, server)
        [(path,)] = Store(db).query("select path from trials")
        shutil.rmtree(path)
        runner("fork", path, "--message", "Not yet.")
        [(_, baseline, treated)] = pairs(db)
        assert (len(baseline.steps), treated.steps[3].message) == (3, "Not yet.")
        runner("fork", path, "--step", 2, "-m", "large")
    assert effects(db) == {"rescued": 2}
    assert {(baseline.model, treated.model) for _, baseline, treated in pairs(db)} == {
        ("tiny", "tiny"),
        ("tiny", "large"),
    }


def test_what_cannot_be_restored_makes_no_pair(runner, db, task):
    with ModelServer(replies(bash("head -c 99 /dev/urandom > blob"), say("Done."))) as server:
        batch(runner, task, server)
        done = runner("fork", "t__", "--operation", "refresh", "--step", 3, ok=False)
        assert len(server.requests) == 2
    assert "No pair was made: /app/blob came out differently at step 3" in done.stderr
    assert pairs(db) == []
    assert Store(db).query("select outcome, exception from trials where role = 'branch'") == [
        ("errored", "RestoreError")
    ]
    (task / "instruction.md").write_text("Something else.")
    source = Store(db).query("select trial_id from trials where role = 'attempt'")[0][0]
    assert "has changed since" in runner("fork", source, ok=False).stderr


def test_a_trial_does_not_choose_which_key_is_sent(runner, task):
    with ModelServer(replies(say("Done."))) as server:
        batch(runner, task, server, "--api-key-name", "OTHER_KEY")
        done = runner("fork", "t__", ok=False, env={"OTHER_KEY": "made-up"})
        assert len(server.requests) == 1
    assert "name it with --api-key-name" in done.stderr


def test_our_agent_goes_on_from_another_agents_trial(runner, db, tmp_path):
    def answer(request):
        hinted = request["messages"][-1]["content"] == "Tidy up."
        return bash("rm junk") if hinted else say("Done.")

    task = two_tests(tmp_path)
    written = ("write_file", {"file_path": "answer", "content": "42\n"})
    foreign_trial(tmp_path / "job/t", written, "touch junk", "rm answer")
    runner("import", "job")
    assert "Say it with --task" in runner("fork", "t", ok=False).stderr
    with ModelServer(answer) as server:
        model = ("-m", "tiny", "--base-url", server.url)
        done = runner("fork", "t", "--task", task, "--step", 3, "--message", "Tidy up.", *model)
    assert effects(db, "operation = 'message'") == {"rescued": 1}
    assert "not the original agent" in " ".join(done.stdout.split())
    sent = json.dumps(server.requests[0]["messages"])
    assert "touch junk" in sent and "rm answer" not in sent
