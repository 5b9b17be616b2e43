from harbor.environments.docker.docker import DockerEnvironment

from tests.runner.docker.images import BUSYBOX, DEBIAN, image, output
from tests.runner.replay.support import TEST, foreign_trial, replay_job, replayed, rewards, two_tests

# Interfaces other than the loopback. Nothing is sent anywhere.
NETWORK = "grep -q eth /proc/net/dev"
COMPOSE = """
services:
  main:
    depends_on:
      web: {condition: service_healthy}
  web:
    build: web
    command: [sh, -c, "echo 42 > /tmp/index.html; httpd -f -h /tmp"]
    healthcheck: {test: [CMD, wget, -q, -O, "-", "http://127.0.0.1/"], interval: 0.2s, retries: 50}
    init: true
"""


class PlainDocker(DockerEnvironment):
    """Harbor's own back end, which has no snapshots, on an engine that cannot run its firewall."""

    @classmethod
    def _egress_control_kernel_support(cls):
        return False


async def test_commands_have_no_network_and_see_nothing_of_the_verifier_which_has_one(tmp_path):
    two_tests(tmp_path, dockerfile=f"FROM {image(DEBIAN)}\nWORKDIR /app\n", test=f"{NETWORK} || exit\n{TEST}")
    keys = f"{NETWORK} || test -e /tests || echo 42 > answer\n"
    typed = ("bash_command", {"keystrokes": keys, "duration": 0.1}, "root@box:/app# ")
    foreign_trial(tmp_path / "job/t", typed, "sleep 600 &>/dev/null &")
    before = output("docker", "images", "--quiet", "--filter", "reference=replay*-snapshot")
    stored = await replayed(tmp_path, backend="docker")
    # What is left running would share the verifier's network, so there the verifier has none.
    assert rewards(stored) == {0: 0, 2: 1, 3: None}
    assert "--network" in stored.replay.grades[-1].problem
    assert output("docker", "images", "--quiet", "--filter", "reference=replay*-snapshot") == before


async def test_commands_have_a_network_when_asked(tmp_path):
    two_tests(tmp_path, dockerfile=f"FROM {image(DEBIAN)}\nWORKDIR /app\n")
    foreign_trial(tmp_path / "job/t", f"{NETWORK} && echo 42 > answer")
    assert rewards(await replayed(tmp_path, backend="docker", network=True)) == {0: 0, 2: 1}


async def test_commands_reach_the_other_containers_of_a_compose_task(tmp_path):
    base = f"FROM {image(BUSYBOX)}\nWORKDIR /app\n"
    two_tests(tmp_path, dockerfile=base, files={"docker-compose.yaml": COMPOSE, "web/Dockerfile": base})
    foreign_trial(tmp_path / "job/t", "wget -q -O answer http://web/", "touch junk")
    assert rewards(await replayed(tmp_path, backend="docker", network=True)) == {0: 0, 2: 1, 3: 0}


async def test_a_back_end_with_no_snapshots_and_no_firewall(tmp_path):
    # Without that signal, each stop waits ten seconds.
    two_tests(tmp_path, dockerfile=f"FROM {image(DEBIAN)}\nWORKDIR /app\nSTOPSIGNAL SIGKILL\n")
    foreign_trial(tmp_path / "job/t", "echo 42 > answer", "touch junk")
    backend = f"{__name__}:PlainDocker"
    [refused] = (await replay_job(tmp_path, backend=backend)).entries
    assert refused.replay is None and "give --network" in refused.problem
    assert rewards(await replayed(tmp_path, backend=backend, network=True)) == {0: 0, 2: 1, 3: 0}
