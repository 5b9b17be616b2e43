from rules.analysis.agreement import RuleAgreement, agreement
from store.records import Claim, Judgement, Label, Tag, Verdict


def judged(found, *labels, claim=None):
    return Judgement(found, claim, [Label("t", None, verdict, **fields) for verdict, fields in labels])


def on(verdict, tag=Tag.ONE_SHOT):
    return Verdict(verdict), {"tag": str(tag)}


def reclaimed(claim):
    return Verdict.CLAIM, {"claim": Claim(claim)}


def test_only_labelled_tags_count():
    found = [Tag.ONE_SHOT]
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
    rule = total.rules[Tag.ONE_SHOT]
    assert rule == RuleAgreement(Tag.ONE_SHOT, confirmed=3, rejected=1, missed=2)
    assert (rule.precision, rule.recall, total.trials) == (0.75, 0.6, 8)


def test_with_no_label_the_figures_are_unknown():
    total = agreement([])
    assert (total.rules[Tag.ONE_SHOT].precision, total.rules[Tag.ONE_SHOT].recall) == (None, None)


def test_a_changed_claim_speaks_to_both_tags_that_rest_on_it():
    total = agreement(
        [
            judged(
                [Tag.FALSE_CLAIM], on("confirm", Tag.FALSE_CLAIM), reclaimed("hedged"), claim=Claim.CLAIMED
            ),
            judged([Tag.FALSE_CLAIM], reclaimed("claimed"), claim=Claim.CLAIMED),
            judged([], reclaimed("claimed"), claim=Claim.CLAIMED),
        ]
    )
    assert total.rules[Tag.FALSE_CLAIM] == RuleAgreement(Tag.FALSE_CLAIM, confirmed=1, rejected=1)
    assert total.rules[Tag.STOPPED_HALFWAY] == RuleAgreement(Tag.STOPPED_HALFWAY, missed=1)
    assert (total.claims_agreed, total.claims_labelled) == (2, 3)
