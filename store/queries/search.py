"""Finding text in the steps of many trials."""

import json
import re
from collections.abc import Sequence

from store.db.database import Store
from store.db.selection import among

type Hits = dict[int, list[int]]
"""For each trial, the numbers of its matching steps, in order. A trial may match with none."""

_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


def pattern_of(text: str) -> str:
    """The RE2 pattern that finds just this text, in any case."""
    return "(?i)" + _SPECIAL.sub(r"\\\g<0>", text)


def search(store: Store, text: str, trial_ids: Sequence[int]) -> Hits:
    """Where the text occurs, in any case: in steps, the verifier's output, or a task's or trial's name."""
    wanted = among("trial_id", trial_ids)
    # A case-blind regular expression takes half the time of ILIKE. Arguments are stored as JSON.
    plain, quoted = pattern_of(text), pattern_of(json.dumps(text, ensure_ascii=False)[1:-1])
    rows = store.query(
        f"""
        select trial_id, coalesce(list(step order by step) filter (step is not null), []) from (
            select trial_id, step from stored.steps where {wanted} and (
                regexp_matches(message, $1) or regexp_matches(reasoning, $1) or regexp_matches(feedback, $1)
            )
            union
            select trial_id, step from stored.calls where {wanted} and (
                regexp_matches(output, $1) or regexp_matches(command, $1)
                or (command is null and regexp_matches(tool || ' ' || arguments, $2))
            )
            union
            select trial_id, null from stored.trials where {wanted} and (
                regexp_matches(task, $1) or regexp_matches(name, $1) or regexp_matches(verifier_output, $1)
            )
        ) group by trial_id
        """,
        [plain, quoted],
    )
    return dict(rows)
