import pytest
from harbor.environments.base import SandboxBuildFailedError

from runner.sandbox.environment import BubblewrapEnvironment
from runner.sandbox.refusal import why_refused
from tests.runner.sandbox.support import DOCKERFILE, environment, make_task, needs_sandbox


@pytest.mark.parametrize(
    ("lines", "config", "cause"),
    [
        ("RUN apt-get update && apt-get install -y jq", "", "no network"),
        ("RUN cd /tmp && A=b pip install --no-cache-dir 'six>=1' | cat && pip install six", "", "no network"),
        ('RUN ["curl", "-O", "https://example.com/a"]', "", "no network"),
        ("COPY absent .", "", "no such file"),
        ("", '[agent]\nuser = "dev"', "as dev"),
        ("", "[environment]\ngpus = 1", "GPU"),
        ("", '[environment]\nnetwork_mode = "allowlist"\nallowed_hosts = ["example.com"]', "allowlist"),
        ("", '[verifier.environment]\ndocker_image = "grader"', "no Dockerfile"),
    ],
)
def test_a_sure_refusal_is_known_without_building(tmp_path, lines, config, cause):
    assert cause in why_refused(make_task(tmp_path, DOCKERFILE + lines, config=config))


@pytest.mark.parametrize(
    "command",
    [
        "apt-get install -y jq || true",
        "apt-get update; true",
        "if false; then true && apt-get update; fi",
        "echo 'a && apt-get update' > notes",
        "pip install --no-index six",
        "pip install ./local",
        "curl http://localhost:8000",
    ],
)
def test_a_command_that_may_work_is_left_to_the_build(tmp_path, command):
    assert why_refused(make_task(tmp_path, f"{DOCKERFILE}RUN {command}")) is None


def test_an_unknown_option_is_an_error():
    with pytest.raises(ValueError, match="Unknown option 'memroy'"):
        BubblewrapEnvironment.preflight({"memroy": 1})


@needs_sandbox
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("chown root:staff .", r"1 \(the only user is root\): chown: invalid group"),
        ("touch /usr/bin/new", r"1 \(/usr is the host's, and read-only\): touch"),
        ("no-such-program", r"127 \(only the host's programs are there\)"),
        ("yes several words | head -99; exit 3", r"3: … several words\n"),
        ("yes lengthy | head -99 | xargs; exit 3", r"3: … lengthy lengthy"),
    ],
)
async def test_a_failed_build_gives_its_own_cause_in_whole_words(tmp_path, command, cause):
    with pytest.raises(SandboxBuildFailedError, match=f"exited with {cause}"):
        async with environment(make_task(tmp_path / "task", f"{DOCKERFILE}RUN {command}"), tmp_path):
            pass


@needs_sandbox
async def test_terminal_benchs_bases_start_in_app(tmp_path):
    dockerfile = "FROM example.com/t-bench/ubuntu-24-04:1\nCOPY a /app\n"
    async with environment(make_task(tmp_path / "task", dockerfile, files={"a": ""}), tmp_path) as sandbox:
        assert (await sandbox.exec("pwd; ls")).stdout == "/app\na\n"
