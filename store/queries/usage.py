"""Where a selection's time, tokens and money went."""

from dataclasses import dataclass

from store.db.database import Store
from store.db.selection import Selection
from store.records import Spent

_AMOUNTS = ("input_tokens", "output_tokens", "cost_usd")
_LARGEST = 5


@dataclass(frozen=True, slots=True)
class UsageRow:
    """A figure that none of its steps records is None."""

    name: str
    steps: int | None
    model_s: float | None
    command_s: float | None
    """Waits included."""
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class TrialUsage:
    trial_id: int
    name: str
    outcome: str
    steps: int
    agent_s: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class UsageTotals:
    trials: int
    time: Spent
    untimed: int
    """The trials whose length is unknown too, and so in no part of `time`."""
    unpriced: int
    by_kind: list[UsageRow]
    by_program: list[UsageRow]
    """Steps with no call are under the empty name."""
    undivided: UsageRow
    """What trials record only as a total."""
    cost_usd: float | None
    """Of the trials that record it."""
    largest: list[TrialUsage]
    """By cost, and where that is unknown by time and then by tokens."""


def usage(store: Store, selection: Selection) -> UsageTotals:
    where, params = selection.where()
    chosen = f"trial_id in (select trial_id from trials where {where})"
    sums = ", ".join(f"sum({name}) as {name}" for name in _AMOUNTS)
    groups = store.query(
        f"""
        select grouping(program), coalesce(kind, program, ''), count(*),
            sum(model_s), sum(command_s + wait_s), {sums}
        from step_usage where source = 'agent' and {chosen}
        group by grouping sets (kind, program) having count(*) > 0 order by 2
        """,
        params,
    )
    # Sums of fractions differ in their last digits.
    rest = ", ".join(
        f"nullif(round(sum(greatest(t.{name} - coalesce(s.{name}, 0), 0)), 6), 0)" for name in _AMOUNTS
    )
    [(trials, untimed, unpriced, total, tokens_in, tokens_out, cost, *seconds)] = store.query(
        f"""
        select count(*), count(*) - count(unknown_s), count(*) - count(t.cost_usd), sum(t.cost_usd), {rest},
            sum(model_s), sum(command_s), sum(wait_s), sum(idle_s), sum(unknown_s), bool_or(estimated)
        from stored.trials t join trial_times using (trial_id)
        left join (select trial_id, {sums} from stored.steps group by trial_id) s using (trial_id)
        where {chosen}
        """,
        params,
    )
    largest = store.query(
        f"""
        select trial_id, name, outcome, n_steps, agent_s, {", ".join(_AMOUNTS)} from stored.trials
        where {chosen} and coalesce(cost_usd, agent_s, input_tokens) is not null
        order by cost_usd desc, agent_s desc, input_tokens desc, trial_id limit {_LARGEST}
        """,
        params,
    )
    by_kind, by_program = ([UsageRow(*row[1:]) for row in groups if row[0] == n] for n in (1, 0))
    undivided = UsageRow("", None, None, None, tokens_in, tokens_out, cost)
    model, commands, waits, idle, unknown, estimated = (part or 0 for part in seconds)
    time = Spent(model, commands, waits, idle, unknown, bool(estimated))
    return UsageTotals(
        trials,
        time,
        untimed,
        unpriced,
        by_kind,
        by_program,
        undivided,
        total,
        [TrialUsage(*row) for row in largest],
    )
