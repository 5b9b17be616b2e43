"""Small Harbor trial folders for the tests of the store and the importer."""

import json


def write_trial(
    folder, *, id=None, reward=0, commands=("ls",), ending="Done, the task is complete.", **result
):
    """A failed trial with a false claim, unless told otherwise. `finished=False` leaves the result out."""
    steps = [{"source": "user", "message": f"Do {folder.name}."}]
    for number, command in enumerate(commands):
        call = {"tool_call_id": f"c{number}", "function_name": "bash", "arguments": {"command": command}}
        reply = {"source_call_id": f"c{number}", "content": "<returncode>0</returncode>\nsome output"}
        steps.append(
            {
                "source": "agent",
                "message": "",
                "tool_calls": [call],
                "observation": {"results": [reply]},
                "metrics": {"prompt_tokens": 5000, "completion_tokens": 10},
            }
        )
    if ending is not None:
        steps.append({"source": "agent", "message": ending})
    agent = {"name": result.pop("agent", "demo"), "version": "1"}
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    (folder / "agent").mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"trial_name": folder.name, "task": {"path": "task"}}))
    (folder / "agent/trajectory.json").write_text(
        json.dumps({"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": numbered})
    )
    if result.pop("finished", True):
        result = {"task_name": "task"} | result | {"trial_name": folder.name, "agent_info": agent}
        result |= {"verifier_result": {"rewards": {"reward": reward}}} | ({"id": id} if id else {})
        (folder / "result.json").write_text(json.dumps(result))
    return folder
