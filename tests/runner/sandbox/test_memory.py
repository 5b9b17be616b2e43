import shlex

import pytest

from tests.runner.sandbox.support import DOCKERFILE, environment, make_task, needs_sandbox

pytestmark = needs_sandbox

LIMIT = "[environment]\nmemory_mb = 64\n"


def python(code):
    return shlex.join(["python3", "-c", f"import mmap, os, time; MB = 1 << 20\n{code}"])


def holding(megabytes, seconds):
    return python(f"held = b'x' * {megabytes} * MB; time.sleep({seconds})")


@pytest.fixture
async def sandbox(tmp_path):
    async with environment(make_task(tmp_path / "task", config=LIMIT), tmp_path) as started:
        yield started


@pytest.mark.parametrize(
    "command",
    [
        holding(100, 60),
        f"{holding(40, 60)} & {holding(40, 60)} & wait -n",
        f"head -c 30M /dev/zero > /dev/shm/kept; {holding(40, 60)}",
        python("shared = mmap.mmap(-1, 100 * MB); shared[::4096] = bytes(25600); time.sleep(60)"),
    ],
    ids=["one process", "two together", "with /dev/shm", "a shared mapping"],
)
async def test_past_the_limit_a_process_is_killed_and_the_sandbox_lives(sandbox, command):
    assert (await sandbox.exec(command)).return_code == 137
    assert (await sandbox.exec("echo alive")).stdout == "alive\n"


@pytest.mark.parametrize(
    "code",
    [
        "reserved = mmap.mmap(-1, 1024 * MB, mmap.MAP_PRIVATE)",
        "held = b'x' * 30 * MB; os.fork(); os.fork()",
        "os.system('head -c 100M /dev/zero > f'); m = mmap.mmap(os.open('f', os.O_RDWR), 0); m[::4096]",
    ],
    ids=["address space", "pages that forks share", "a mapped file"],
)
async def test_what_takes_no_memory_of_its_own_does_not_count(sandbox, code):
    done = await sandbox.exec(python(f"{code}; time.sleep(.3); os.write(1, b'.')") + " | cat")
    assert done.stdout == "." * 2 ** code.count("fork")


async def test_an_override_replaces_the_tasks_limit_and_the_build_has_none(tmp_path):
    dockerfile = DOCKERFILE + "RUN python3 -c \"import time; held = b'x' * (100 << 20); time.sleep(.2)\"\n"
    task = make_task(tmp_path / "task", dockerfile, config="[environment]\nmemory_mb = 4096\n")
    async with environment(task, tmp_path, override_memory_mb=64) as sandbox:
        assert (await sandbox.exec(holding(100, 60))).return_code == 137
