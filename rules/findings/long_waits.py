from collections import defaultdict

from rules.analysis.formats import duration
from rules.rule import UNLESS_PASSED, Answer, Family, Rule
from rules.signals.programs import is_quick, is_wait, programs_by_step
from rules.signals.run import Run
from rules.time_out import TimeOut, longest, time_out
from store.records import Finding, Owner


@Rule(Family.CAUSE, "Long waits", "waits", judges=UNLESS_PASSED, rank=21)
def long_waits(run: Run) -> Answer:
    """Did over half of a timed-out run go to running or waiting for commands?

    The steps are those that started the slowest commands. Polling and sleeping count to the command that
    was started last. The agent chose them, so this is held against the model.
    """
    out = run.once(time_out)
    if not isinstance(out, TimeOut):
        return out
    waited = out.total.command_s + out.total.wait_s
    if 2 * waited <= out.total.seconds:
        return None
    starts = {call.step.number for call in run.calls if not is_quick(call) and not is_wait(call)}
    seconds: dict[int, float] = defaultdict(float)
    started = None
    for step, spent in sorted(out.timing.steps.items()):
        started = step if step in starts else started
        seconds[step if started is None else started] += spent.command_s + spent.wait_s
    steps = longest(seconds)
    reason = (
        f"{out.opening}, after {duration(waited)} of commands and waits: "
        f"`{programs_by_step(run.calls)[steps[0]]}` at step {steps[0]} took {duration(seconds[steps[0]])}."
    )
    return Finding(sorted(steps), out.evidence, reason, Owner.MODEL if out.recorded else None)
