"""Harbor's result and config, and our sidecar. No value of an `env` is ever kept."""

import re
from pathlib import PurePosixPath

from store.readers.dialects import terminus
from store.readers.run_settings import settings_in
from store.readers.timing import apply_request_times
from store.readers.values import (
    Json,
    at,
    count,
    mapping,
    mappings,
    member,
    moment,
    name,
    number,
    record,
    seconds_between,
    storable,
    text,
    total,
)
from store.records import Crash, Fork, Role, Stop, Trial

# Names under which verifiers give their one overall score.
_MAIN_REWARDS = ("reward", "resolved", "success", "passed", "score", "overall", "accuracy")
_TIMED_OUT = re.compile(r"timed out after (\d{1,9}(?:\.\d+)?) ?s(?:ec|\b)")
_WINDOW = re.compile(
    r"(?:max\w* (?:context|model|prompt) len\w*|context (?:window|length|size|limit))(?: is| of)?"
    r"(?: only)?[ :(]+(\d[\d,]{3,10})(?: tokens|\))"
    r"|\d tokens > (\d{4,9}) max",
    re.IGNORECASE,
)


def reward_of(rewards: dict[str, float | None]) -> float | None:
    """Unknown where several keys disagree and none is the overall one."""
    if main := next((key for key in _MAIN_REWARDS if key in rewards), None):
        return rewards[main]
    values = set(rewards.values())
    return values.pop() if len(values) == 1 else None


def reward_is_valid(result: Json) -> bool:
    """Harbor grades some runs that a fault cut short, such as a rate limit, and marks the reward as void."""
    if isinstance(valid := result.get("reward_valid"), bool):
        return valid
    return not any(
        at(part, "exception_info", policy, "has_valid_reward") is False
        for part in (result, *mappings(result.get("step_results")))
        for policy in ("policy", "policy_override")
    )


def limit_in(crash: Crash | None) -> float | None:
    """The task's own time limit is in none of a trial's files, until the agent runs into it."""
    said = crash and crash.type.endswith("AgentTimeoutError") and _TIMED_OUT.search(crash.message)
    return float(said[1]) or None if said else None


def window_in(error: str) -> int | None:
    """A server that refuses a prompt as too long often says what it takes."""
    said = _WINDOW.search(error)
    return int((said[1] or said[2]).replace(",", "")) or None if said else None


def rewards_in(value: object) -> dict[str, float | None]:
    return {text(key): number(reward) for key, reward in mapping(value).items()}


def apply_config(config: Json, trial: Trial) -> None:
    agent, environment = mapping(config.get("agent")), mapping(config.get("environment"))
    trial.name = name(config.get("trial_name")) or trial.name
    trial.task = (
        name(at(config, "task", "name"))
        or name(PurePosixPath(text(at(config, "task", "path"))).name)
        or trial.task
    )
    agent_name, model = agent_and_model(agent)
    trial.agent, trial.model = trial.agent or agent_name, model or trial.model
    trial.backend = _class_name(environment) or name(environment.get("type")) or trial.backend
    window = count(at(agent, "kwargs", "model_info", "max_input_tokens"))
    trial.context_window = trial.context_window or window or None
    if settings := settings_in(config):
        trial.setup = trial.setup | {"harbor": settings}
    if limit := number(agent.get("override_timeout_sec")):
        factor = (
            number(config.get("agent_timeout_multiplier")) or number(config.get("timeout_multiplier")) or 1
        )
        trial.time_limit_s = number(min(limit, number(agent.get("max_timeout_sec")) or limit) * factor)


def agent_and_model(agent: Json) -> tuple[str | None, str | None]:
    """Harbor's result gives the model without its provider, and a running trial should match."""
    return name(agent.get("name")) or _class_name(agent), name(
        text(agent.get("model_name")).split("/", 1)[-1]
    )


def _class_name(config: Json) -> str | None:
    return name(text(config.get("import_path")).rpartition(":")[2])


def apply_result(result: Json, trial: Trial) -> None:
    stages = mappings(result.get("step_results"))
    trial.harbor_id = name(result.get("id"))
    trial.name = name(result.get("trial_name")) or trial.name
    trial.task = name(result.get("task_name")) or trial.task
    trial.task_checksum = name(result.get("task_checksum"))
    trial.agent = name(at(result, "agent_info", "name")) or trial.agent
    trial.agent_version = name(at(result, "agent_info", "version")) or trial.agent_version
    trial.model = name(at(result, "agent_info", "model_info", "name")) or trial.model

    trial.verifier.rewards = rewards_in(at(result, "verifier_result", "rewards"))
    trial.reward = reward_of(trial.verifier.rewards) if reward_is_valid(result) else None
    trial.verifier.started |= any(
        at(part, "verifier", "started_at") or part.get("verifier_result") for part in (result, *stages)
    )
    crashes = (crash_in(part.get("exception_info")) for part in (result, *reversed(stages)))
    trial.crash = next(filter(None, crashes), None)

    trial.started_at = moment(result.get("started_at")) or trial.started_at
    trial.duration_s = _seconds(result)
    trial.agent_s = _seconds(result.get("agent_execution")) or total(
        [_seconds(stage.get("agent_execution")) for stage in stages]
    )
    executions = (moment(at(part, "agent_execution", "started_at")) for part in (result, *stages))
    trial.agent_started_at = next(filter(None, executions), None)
    apply_request_times(at(result, "agent_result", "metadata", "api_request_times_msec"), trial)
    _apply_usage([result] if result.get("agent_result") else stages, trial)
    _apply_round_limit(result, trial)


def crash_in(info: object) -> Crash | None:
    if not info:
        return None
    return Crash(
        name(at(info, "exception_type")) or "Exception",
        text(at(info, "exception_message")) or text(info),
        text(at(info, "exception_traceback")),
    )


def _seconds(timing: object) -> float | None:
    return seconds_between(at(timing, "started_at"), at(timing, "finished_at"))


def _apply_usage(parts: list[Json], trial: Trial) -> None:
    """The trajectory's figures stand, since Harbor sums its repeats too."""
    usage = [mapping(part.get("agent_result")) for part in parts]
    prompt = total([count(part.get("n_input_tokens")) for part in usage])
    cached = total([count(part.get("n_cache_tokens")) for part in usage])
    if prompt is not None and cached and cached > prompt:
        prompt += cached
    trial.input_tokens = trial.input_tokens or prompt or None
    trial.output_tokens = (
        trial.output_tokens or total([count(part.get("n_output_tokens")) for part in usage]) or None
    )
    trial.cost_usd = total([number(part.get("cost_usd")) for part in usage]) or trial.cost_usd


def _apply_round_limit(result: Json, trial: Trial) -> None:
    """Terminus leaves its loop without a word when the turns run out."""
    options = mapping(at(result, "config", "agent", "kwargs"))
    limit = count(options.get("max_turns")) or count(options.get("max_episodes"))
    used = count(at(result, "agent_result", "metadata", "n_episodes"))
    main = [step for step in trial.steps if step.parent is None]
    finished = any(call.tool == terminus.FINISH for step in main[-1:] for call in step.calls)
    if limit and used and used >= limit and not finished and not trial.stop and not trial.crash:
        trial.stop, trial.stop_detail = Stop.ROUNDS, f"n_episodes: {used}, max_turns: {limit}"


def apply_sidecar(sidecar: Json, trial: Trial) -> None:
    trial.job.key = name(sidecar.get("job_id")) or trial.job.key
    trial.variant = name(sidecar.get("variant")) or trial.variant
    trial.role = member(Role, sidecar.get("role")) or trial.role
    trial.backend = name(sidecar.get("backend")) or trial.backend
    trial.context_window = count(sidecar.get("context_window")) or trial.context_window
    trial.time_limit_s = number(sidecar.get("time_limit_s")) or trial.time_limit_s
    trial.fork = _fork(mapping(sidecar.get("fork"))) or trial.fork
    if setup := mapping(sidecar.get("setup")):
        # Our own runs say how they were made. Their configs only repeat that, with paths of each trial's own.
        trial.setup.pop("harbor", None)
        trial.setup |= storable(setup)


def _fork(fork: Json) -> Fork | None:
    if not fork:
        return None
    read = record(Fork, fork, delay=0, fork_step=None)
    read.delay = min(read.delay, 2**31 - 1)
    return read
