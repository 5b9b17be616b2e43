from rules.analysis.agreement import RuleAgreement, agreement
from store.records import Claim, Judgement, Label, Verdict


def judged(found, *labels, claim=None):
    return Judgement(found, claim, [Label("t", None, verdict, **fields) for verdict, fields in labels])


def on(verdict, tag="one_shot"):
    return Verdict(verdict), {"tag": str(tag)}


def reclaimed(claim):
    return Verdict.CLAIM, {"claim": Claim(claim)}


def test_only_labelled_tags_count():
    found = ["one_shot"]
    total = agreement(
        [
            judged(found, on("confirm")),
            judged(found, on("reject"), on("confirm")),
            judged(found, on("add")),
            judged(found, on("reject")),
            judged([], on("add")),
            judged([], on("add")),
            judged([], on("add"), on("reject")),
            judged(found, on("add", "misread_result")),
        ]
    )
    rule = total.rules["one_shot"]
    assert rule == RuleAgreement("one_shot", confirmed=3, rejected=1, missed=2)
    assert (rule.precision, rule.recall, total.trials) == (0.75, 0.6, 8)


def test_with_no_label_the_figures_are_unknown():
    total = agreement([])
    assert (total.rules["one_shot"].precision, total.rules["one_shot"].recall) == (None, None)


def test_a_changed_claim_speaks_to_both_tags_that_rest_on_it():
    total = agreement(
        [
            judged(["false_claim"], on("confirm", "false_claim"), reclaimed("hedged"), claim=Claim.CLAIMED),
            judged(["false_claim"], reclaimed("claimed"), claim=Claim.CLAIMED),
            judged([], reclaimed("claimed"), claim=Claim.CLAIMED),
        ]
    )
    assert total.rules["false_claim"] == RuleAgreement("false_claim", confirmed=1, rejected=1)
    assert total.rules["stopped_halfway"] == RuleAgreement("stopped_halfway", missed=1)
    assert (total.claims_agreed, total.claims_labelled) == (2, 3)
