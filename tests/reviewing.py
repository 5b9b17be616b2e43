from rules.case import Case
from rules.review import review_all


def review(trial, settings, oracle_failed=False, others_ran_tests=False):
    [found] = review_all([Case(trial, oracle_failed, others_ran_tests)], settings)
    return found
