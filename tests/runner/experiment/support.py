"""Reading an experiment back from its store."""

from store.database import Store
from store.trials import load_trials


def effects(db, where="true"):
    return dict(Store(db).query(f"select effect, count(*) from pairs where {where} group by all"))


def pairs(db):
    """Each pair's fork, baseline and treated branch."""
    store = Store(db)
    ids = [trial_id for (trial_id,) in store.query("select trial_id from trials")]
    trials = {stored.trial_id: stored.trial for stored in load_trials(store, ids)}
    rows = store.query("select baseline_id, treated_id from pairs order by task, condition, delay, operation")
    return [(trials[treated].fork, trials[baseline], trials[treated]) for baseline, treated in rows]
