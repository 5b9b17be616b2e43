import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.sandbox.dockerfile import UnsupportedError, parse_dockerfile
from tests.runner.sandbox.support import environment, make_task, needs_sandbox, run_trial

DOCKERFILE = r"""
# A comment
ARG BASE=python:3.12-slim
from --platform=linux/amd64 ${BASE} AS only
ARG WHO=world
ENV GREETING="hello $WHO" LITERAL='$WHO' \
    # A comment inside an instruction
    PATH=/opt/bin:$PATH
ENV OLD style of ${UNSET:-setting}
WORKDIR /srv
WORKDIR app
COPY data/ data/
COPY ["with space.txt", "renamed.txt"]
COPY *.cfg /etc
COPY --chmod=755 tool /opt/bin/
RUN tool > built.txt && \
    echo $WHO >> built.txt
RUN ["python", "-c", "open('exec.txt', 'w')"]
RUN sleep 600 &
EXPOSE 80
CMD ["false"]
"""
FILES = {
    "data/deep/kept.txt": "",
    "data/answers.txt": "",
    "with space.txt": "",
    "a.cfg": "",
    "tool": "#!/bin/sh\necho $GREETING",
    ".dockerignore": "**/answers.txt\nkept.txt\n",
}


@needs_sandbox
@pytest.mark.parametrize(
    "saved", [DOCKERFILE, "\ufeff" + DOCKERFILE.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
async def test_a_dockerfile_is_built_inside_the_sandbox(saved, tmp_path):
    async with environment(make_task(tmp_path / "task", saved, files=FILES), tmp_path) as sandbox:
        look = 'pwd; cat built.txt; echo "$LITERAL|$OLD|$WHO"; find . /etc/*.cfg -type f | sort'
        assert (await sandbox.exec(look)).stdout.splitlines() == [
            "/srv/app", "hello world", "world", "$WHO|style of setting|",
            "./built.txt", "./data/deep/kept.txt", "./exec.txt", "./renamed.txt", "/etc/a.cfg",
        ]  # fmt: skip
        assert "sleep" not in (await sandbox.exec("cat /proc/*/comm")).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FROM node:22", "plain Debian"),
        ("FROM someone/python:with-extras", "plain Debian"),
        ("FROM debian\nFROM debian", "several stages"),
        ("FROM debian\nCOPY --from=other /a /b", "--from=other"),
        ("FROM debian\nUSER app", "only user is root"),
        ('FROM debian\nENTRYPOINT ["serve"]', "ENTRYPOINT"),
        ("FROM debian\nADD data.tar.gz /app", "archive"),
        ("FROM debian\nRUN <<EOF\ntrue\nEOF", "here-documents"),
        ("FROM debian\nRUN --mount=type=secret true", "not supported"),
        ("FROM debian\nENV A=${B%.txt}", "form of"),
        ("RUN true", "no FROM"),
    ],
)
def test_what_cannot_be_honoured_is_refused(text, cause):
    with pytest.raises(UnsupportedError, match=cause):
        parse_dockerfile(text)


@needs_sandbox
@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"dockerfile": "FROM debian\nRUN echo no luck; exit 7"}, "exited with 7"),
        ({"dockerfile": "FROM debian\nCOPY ../tests/test.sh /"}, "no such file"),
        ({"dockerfile": "FROM debian\nCOPY link /"}, "leads out of"),
        ({"files": {"docker-compose.yaml": ""}}, "Docker Compose"),
        ({"config": '[agent]\nuser = "app"'}, "only user is root"),
    ],
)
async def test_a_refused_task_is_an_errored_trial_and_never_a_score(task, cause, tmp_path):
    folder = make_task(tmp_path / "task", **task)
    if "link" in task.get("dockerfile", ""):
        (folder / "environment/link").symlink_to("../tests")
    result, _ = await run_trial(folder, tmp_path)
    assert (result.exception_info.exception_type, result.verifier_result) == ("SandboxBuildFailedError", None)
    assert cause in result.exception_info.exception_message


@given(st.text(st.characters(min_codepoint=32, max_codepoint=0x17F)), st.sampled_from(["$A", '"${A}"']))
def test_a_value_survives_quoting_and_expansion(value, use):
    recipe = parse_dockerfile(f"FROM debian\nENV A={shlex.quote(value)}\nENV B={use}")
    assert recipe.env["A"] == recipe.env["B"] == value


WORDS = ["ENV ", "COPY ", "RUN ", "ARG ", "WORKDIR ", "SHELL ", "--", "a", "=", *"$\\\n\"'[]{}, "]


@given(st.lists(st.sampled_from(WORDS)))
def test_any_text_is_read_or_refused(words):
    try:
        assert parse_dockerfile("FROM debian\n" + "".join(words)).workdir.startswith("/")
    except UnsupportedError as error:
        assert str(error).startswith("`")
