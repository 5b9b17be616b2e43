"""Episodes and their job as folders, in the form that Harbor gives its own."""

from datetime import UTC
from pathlib import Path

from runner.agent.conversation import add_up
from runner.experiment.transcript import seal
from runner.files import write_json, write_sidecar
from runner.planning.plan import BatchPlan
from runner.planning.spec import Spec
from store.atif import to_atif
from store.records import Trial, utc_now
from store.sidecar import Sidecar


def write_trial(trial: Trial, sidecar: Sidecar) -> None:
    folder, now = Path(trial.path), utc_now()
    cached = add_up(trial)
    seal(trial)
    write_sidecar(folder, sidecar)
    write_json(folder / "agent" / "trajectory.json", to_atif(trial))
    started_at, finished_at = ((t or now).replace(tzinfo=UTC).isoformat() for t in (trial.started_at, now))
    timing = {"started_at": started_at, "finished_at": finished_at}
    task = {"path": sidecar.setup["task_path"]}
    result = {
        "id": trial.harbor_id,
        "task_name": trial.task,
        "trial_name": trial.name,
        "trial_uri": folder.as_uri(),
        "task_id": task,
        "task_checksum": trial.task_checksum,
        "config": {"task": task, "trial_name": trial.name, "agent": {"name": trial.agent}},
        "agent_info": {
            "name": trial.agent,
            "version": trial.agent_version,
            "model_info": {"name": trial.model},
        },
        "agent_result": {
            "n_input_tokens": trial.input_tokens,
            "n_output_tokens": trial.output_tokens,
            "n_cache_tokens": cached,
            "cost_usd": trial.cost_usd,
        },
        "verifier_result": None if trial.reward is None else {"rewards": {"reward": trial.reward}},
        "exception_info": trial.crash
        and {
            "exception_type": trial.crash.type,
            "exception_message": trial.crash.message,
            "exception_traceback": "",
            "occurred_at": finished_at,
        },
        "agent_execution": timing,
        **timing,
    }
    write_json(folder / "result.json", result)


def write_games_config(plan: BatchPlan, spec: Spec, backend: str) -> None:
    """Enough for Harbor's viewer. Harbor cannot run games."""
    tasks = {attempt.task.path: attempt.task.dataset for attempt in plan.attempts.values()}
    config = {
        "job_name": plan.job.path.name,
        "jobs_dir": str(plan.job.path.parent),
        "n_attempts": spec.attempts,
        "n_concurrent_trials": spec.concurrency,
        "environment": {"import_path": backend},
        "agents": [{"name": variant.agent, "model_name": variant.model} for variant in plan.variants],
        "tasks": [{"path": str(path), "source": dataset} for path, dataset in tasks.items()],
    }
    write_json(plan.job.path / "config.json", config)
