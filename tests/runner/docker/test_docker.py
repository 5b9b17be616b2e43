"""Batches on a real Docker engine. The model is a loopback server with fixed replies."""

import json
import shutil
from pathlib import Path

import pytest

from runner.bundled import SAMPLES
from runner.experiment.directed_agent import QUERY
from store.db.database import Store
from tests.runner.docker.images import BUSYBOX, DEBIAN, PYTHON, image, output
from tests.runner.experiment.support import effects
from tests.runner.model_server import ModelServer, replies, say
from tests.runner.sandbox.support import TEST, make_task

ON_DOCKER = ("-e", "docker", "--no-oracle")
# Interfaces other than the loopback. Nothing is sent anywhere.
NETWORK = "grep -q eth /proc/net/dev"


def task_on(base, folder, more="", **how):
    return make_task(folder / "tasks" / "t", f"FROM {image(base)}\nWORKDIR /app\n{more}", **how)


def bash(command, **more):
    return say(calls=[("bash", {"command": command})], **more)


def test_a_sample_and_its_scripts(runner, db, tmp_path):
    task = shutil.copytree(SAMPLES / "tasks/git-recovery", tmp_path / "tasks/git-recovery")
    recipe = task / "environment/Dockerfile"
    recipe.write_text(recipe.read_text().replace("python:3.12-bookworm", image(PYTHON)))
    runner("batch", task, "-a", "scripted", "--scripts", SAMPLES / "scripts", "-e", "docker")
    found = Store(db).query("select regexp_extract(name, '__(.*)-1-', 1), outcome, backend from trials")
    assert sorted(found) == [
        ("follows-reflog", "passed", "docker"),
        ("gives-up", "failed", "docker"),
        ("half-the-branch", "failed", "docker"),
        ("oracle", "passed", "docker"),
    ]


def test_our_agents_files_are_recorded_and_restored_for_a_fork(runner, db, tmp_path):
    task = task_on(DEBIAN, tmp_path)
    script = replies(
        bash("head -c 9 /dev/urandom | base64 > key; expr 6 '*' 7 > sum"),
        bash("test -s key && grep 42 sum && touch done", reasoning="think " * 200),
        say("Done."),
    )
    with ModelServer(script) as server:
        runner("batch", task, "-m", "tiny", "--base-url", server.url, "--max-tokens", 150, *ON_DOCKER)
        files = json.loads(runner("show", "t__", "--workspace", "--format", "json").stdout)
        runner("fork", "t__", "--max-tokens", 2000)
    assert ("/app/sum", "42\n") in [(file["path"], file["content"]) for file in files]
    assert effects(db) == {"rescued": 1}
    assert Store(db).query("select distinct backend from trials") == [("docker",)]


@pytest.mark.parametrize("base", [DEBIAN, BUSYBOX])
def test_an_experiments_refresh_lists_the_files(base):
    command = f"mkdir .git a; touch .git/HEAD; echo 1 > 'a/b c'; {QUERY}"
    listed = output("docker", "run", "--rm", "--workdir", "/app", image(base), "bash", "-c", command)
    assert listed == "a/b c (2 bytes)\n"


def test_logs_neither_replace_the_record_nor_lead_to_the_host(runner, db, tmp_path):
    task = task_on(BUSYBOX, tmp_path)
    command = (
        "cd /logs/agent; echo {} > trajectory.json; ln -s /etc/hostname link; mkdir a; echo kept > a/log"
    )
    with ModelServer(replies(bash(command), say("Done."))) as server:
        runner("batch", task, "-m", "tiny", "--base-url", server.url, *ON_DOCKER)
    [(path, steps)] = Store(db).query("select path, n_steps from trials")
    logs = Path(path, "agent")
    assert (steps, (logs / "a/log").read_text(), (logs / "link").is_symlink()) == (4, "kept\n", False)


def test_terminus_2(runner, db, tmp_path):
    task = task_on(PYTHON, tmp_path)
    keys = [{"keystrokes": "touch /app/done\n", "duration": 1}]
    reply = say(json.dumps({"analysis": "", "plan": "", "commands": keys, "task_complete": True}))
    agent = ("-a", "terminus-2", "--ak", "record_terminal_session=false")  # The image has no asciinema.
    with ModelServer(replies(reply)) as server:
        runner("batch", task, *agent, "-m", "tiny", "--base-url", server.url, *ON_DOCKER)
    assert Store(db).query("select agent, outcome from trials") == [("terminus-2", "passed")]


def test_a_failed_build_gives_dockers_cause(runner, db, tmp_path):
    task = task_on(BUSYBOX, tmp_path, "RUN chown root:nobody-here /app\n")
    said = runner("batch", task, "-a", "oracle", *ON_DOCKER, ok=False).stderr
    assert "Docker failed to build t" in said and "chown: unknown" in said
    assert Store(db).query("select outcome from trials") == [("errored",)]


@pytest.mark.parametrize(("section", "in_verifier"), [("environment", f"! {NETWORK}"), ("agent", NETWORK)])
def test_no_network_needs_no_firewall_image(runner, db, tmp_path, section, in_verifier):
    task = task_on(
        BUSYBOX,
        tmp_path,
        solution=f"{NETWORK} || touch done",
        test=f"{in_verifier} || rm done\n{TEST}",
        config=f'[{section}]\nnetwork_mode = "no-network"\n',
    )
    runner("batch", task, "-a", "oracle", *ON_DOCKER)
    assert Store(db).query("select outcome from trials") == [("passed",)]
