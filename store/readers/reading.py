"""Reading what `discover` found."""

from pathlib import Path

from store.readers import harbor, layout, loose, terminal_bench, tree
from store.readers.compression import archive_stem
from store.readers.discovery import Found
from store.readers.files import Unreadable
from store.readers.rows.reading import read_row
from store.readers.values import text
from store.records import CopiedLines, Job, Trial

MAX_PROBLEMS = 5


def read(found: Found, copied_lines: CopiedLines | None = None) -> Trial:
    """Never raises: a trial that cannot be read keeps its row, and `problem` says why.

    `copied_lines` are those of an earlier reading.
    """
    path = Path(found.path)
    is_folder = not found.row and tree.is_folder(found.path)
    job = Path(layout.job_folder(found.path) or "/") if is_folder else loose.job_folder(path)
    trial = Trial(
        text(found.path),
        text(archive_stem(path.name)),
        Job(text(archive_stem(job.name)), text(str(job))),
        copied_lines=copied_lines or {},
    )
    try:
        if found.row:
            files = read_row(found.row, trial)
        elif not is_folder:
            files = loose.read_log(found.path, trial, found.fields)
        elif terminal_bench.is_trial(found.path, inside := layout.entries(found.path)):
            files = terminal_bench.trial_files(found.path)
            terminal_bench.read_trial(files, trial)
        else:
            files = layout.trial_files(found.path, inside)
            harbor.read_trial(files, trial)
    except Unreadable as error:
        trial.problem = text(str(error))
    except OSError as error:
        trial.problem = f"{trial.name}: {error.strerror}"
    except Exception as error:
        # A shape that no reader foresaw must cost only this trial.
        trial.steps = []
        trial.problem = text(f"{trial.name}: could not be read ({type(error).__name__}: {error})")
    else:
        _forget_zeros(trial)
        trial.digest = trial.digest if trial.exported_from or found.row else files.digest()
        problems = [*filter(None, [trial.problem]), *files.problems]
        more = [f"and {len(problems) - MAX_PROBLEMS} more"] if len(problems) > MAX_PROBLEMS else []
        trial.problem = "; ".join(problems[:MAX_PROBLEMS] + more) or None
    return trial


def _forget_zeros(trial: Trial) -> None:
    """Agents write 0 where they have no price for the model, or where its server gave no count."""
    trial.input_tokens, trial.output_tokens = trial.input_tokens or None, trial.output_tokens or None
    if trial.cost_usd is not None and trial.cost_usd <= 0:
        trial.cost_usd = None
