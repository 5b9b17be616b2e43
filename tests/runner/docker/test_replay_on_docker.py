from tests.runner.docker.images import DEBIAN, image, output
from tests.runner.replay.support import TEST, foreign_trial, replayed, rewards, two_tests

# Interfaces other than the loopback. Nothing is sent anywhere.
NETWORK = "grep -q eth /proc/net/dev"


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
