"""A short run in each native format."""

import json


def claude_lines(**common):
    """Two replies that reuse a call id, the first of them logged in two lines."""

    def reply(id, block, stop, tokens):
        usage = {"input_tokens": 1, "cache_read_input_tokens": tokens, "output_tokens": 5}
        message = {"id": id, "model": "m", "content": [block], "stop_reason": stop, "usage": usage}
        return {"type": "assistant", "message": message}

    def result(words, failed):
        block = {"type": "tool_result", "tool_use_id": "t", "content": words, "is_error": failed}
        return {"type": "user", "message": {"content": [block]}}

    def bash(command):
        return {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}

    lines = [
        {"type": "user", "message": {"content": "Do the task."}},
        reply("a", {"type": "text", "text": "Looking."}, None, 99),
        reply("a", bash("ls"), "tool_use", 99),
        result("file", False),
        reply("b", bash("make"), "tool_use", 199),
        result("Exit code 2\nno rule", True),
        reply("c", {"type": "text", "text": "Done."}, "end_turn", 299),
    ]
    return [line | common for line in lines]


def claude_session():
    return claude_lines(isSidechain=False, cwd="/app", version="2.1")


def claude_stream():
    start = {
        "type": "system",
        "subtype": "init",
        "cwd": "/app",
        "tools": ["Bash"],
        "claude_code_version": "2.1",
    }
    return [start, *claude_lines(parent_tool_use_id=None)]


def codex_rollout():
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def used(tokens, so_far):
        info = {
            "last_token_usage": {"input_tokens": tokens, "output_tokens": 5},
            "total_token_usage": {"input_tokens": so_far, "output_tokens": 5},
            "model_context_window": 1000,
        }
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    def output(code, words):
        return json.dumps({"output": words, "metadata": {"exit_code": code}})

    return [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/app", "cli_version": "2.1"}},
        item(type="message", role="user", content=[{"type": "input_text", "text": "Do the task."}]),
        item(type="function_call", name="shell", call_id="a", arguments='{"command": ["bash", "-lc", "ls"]}'),
        used(100, 100),
        item(type="function_call_output", call_id="a", output=output(0, "file")),
        used(100, 100),
        item(type="local_shell_call", call_id="b", action={"command": ["make"]}),
        item(type="function_call_output", call_id="b", output=output(2, "no rule")),
        used(200, 300),
        item(type="message", role="assistant", content=[{"type": "output_text", "text": "Done."}]),
        used(300, 600),
        {"type": "event_msg", "payload": {"type": "task_complete"}},
    ]


def codex_events():
    def ran(id, command, code, words):
        item = {"id": id, "type": "command_execution", "command": command}
        return {"type": "item.completed", "item": item | {"exit_code": code, "aggregated_output": words}}

    return [
        {"type": "thread.started", "thread_id": "s"},
        ran("a", "ls", 0, "file"),
        ran("b", "make", 2, "no rule"),
        {"type": "item.completed", "item": {"id": "c", "type": "agent_message", "text": "Done."}},
        {"type": "turn.completed", "usage": {"input_tokens": 600, "output_tokens": 15}},
    ]


def mini_swe_agent(version, status="Submitted", cost=0.5):
    messages = [{"role": "user", "content": "Do the task."}]
    for command, code, words, tokens in (("ls", 0, "file", 200), ("make", 2, "no rule", 400)):
        reply = {"role": "assistant", "extra": {"response": {"usage": {"prompt_tokens": tokens}}}}
        answer = f"<returncode>{code}</returncode>\n<output>\n{words}</output>"
        if version == 1:
            messages += [reply | {"content": f"```bash\n{command}\n```"}, {"role": "user", "content": answer}]
        else:
            function = {"name": "bash", "arguments": json.dumps({"command": command})}
            messages += [
                reply | {"content": None, "tool_calls": [{"id": command, "function": function}]},
                {"role": "tool", "tool_call_id": command, "content": answer},
            ]
    config = {
        "agent": {"cost_limit": 3, "step_limit": 9},
        "environment": {"cwd": "/app", "env": {"A": "hush"}},
    }
    info = {
        "exit_status": status,
        "mini_version": "2.1",
        "config": config,
        "model_stats": {"instance_cost": cost},
    }
    return {"info": info, "messages": messages}


def swe_agent(status="submitted"):
    state = json.dumps({"working_dir": "/app"})
    return {
        "trajectory": [
            {"action": "ls\n", "observation": "file", "thought": "Looking.", "state": state},
            {"action": "submit\n", "observation": "", "thought": "Done.", "state": state},
        ],
        "history": [
            {"role": "user", "content": "An example.", "is_demo": True},
            {"role": "user", "content": "Do it."},
        ],
        "info": {
            "exit_status": status,
            "model_stats": {"total_cost": 9, "instance_cost": 0.5, "tokens_sent": 600},
        },
    }


# By where Harbor keeps each, under `agent/`.
LOGS = {
    "sessions/projects/-app/s.jsonl": claude_session,
    "claude-code.txt": claude_stream,
    "sessions/2026/01/01/rollout-s.jsonl": codex_rollout,
    "codex.txt": codex_events,
    "one.traj.json": lambda: mini_swe_agent(1),
    "mini-swe-agent.trajectory.json": lambda: mini_swe_agent(2),
}
