"""Made-up rows of messages."""


def chat(answer="Done.", output="a.txt", tool="bash", arguments='{"command": "ls"}'):
    call = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": arguments}}
    return [
        {"role": "user", "content": "List the files."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": output},
        {"role": "assistant", "content": answer},
    ]


def row(task, reward=0, **more):
    return {"task_id": task, "reward": reward, "messages": chat()} | more
