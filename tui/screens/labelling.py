"""Labelling from the keyboard, for the grid and the trial screen alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from rules.own_rules import ALL_RULES
from rules.registry import tag_named
from rules.rule import Family
from store.queries.grid import RowTag
from store.records import Claim, Label, Verdict
from tui.drawing.spans import Span
from tui.drawing.words import spoken, step_list, tag_title
from tui.screens.base import ReviewScreen
from tui.widgets.dialogs import Choice, Picker, Prompt

_JUDGING_KEYS = {Verdict.CONFIRM: "a", Verdict.REJECT: "x"}
_CLAIMS = {
    Claim.CLAIMED: "it said that the work is done",
    Claim.HEDGED: "it said only that it should work",
    Claim.NOT_CLAIMED: "it did not say that it was done",
}


@dataclass(slots=True)
class Subject:
    """The trial and step that a label would be about."""

    name: str
    key: str
    digest: str | None
    tags: Sequence[RowTag]
    step: int | None
    rejected: Sequence[RowTag] = ()
    pointed_at: str | None = None
    """The tag under the cursor, if there is one."""

    def label(self, verdict: Verdict) -> Callable[..., Label]:
        return partial(Label, self.key, self.digest, verdict)

    def open_to(self, verdict: Verdict, said: Mapping[str, Verdict]) -> tuple[list[RowTag], list[RowTag]]:
        """The standing tags that the verdict would change, this step's first, and the rejected ones.

        `said` is what the user has said already, so quick keys need not wait for the store.
        """
        tags = [tag for tag in (*self.tags, *self.rejected) if self.pointed_at in (None, tag.tag)]
        tags.sort(key=lambda tag: self.step not in tag.steps)
        settled = {tag.tag: Verdict.CONFIRM for tag in self.tags if tag.by_person}
        settled |= {tag.tag: Verdict.REJECT for tag in self.rejected} | dict(said)
        if verdict is Verdict.REJECT:
            return [tag for tag in tags if settled.get(tag.tag) is not Verdict.REJECT], []
        rejected = [tag for tag in tags if settled.get(tag.tag) is Verdict.REJECT]
        return [tag for tag in tags if tag.tag not in settled], rejected


def _tag_choices(
    standing: list[RowTag], rejected: list[RowTag], again: str
) -> list[Choice[Sequence[RowTag]]]:
    """The key that asked, pressed `again`, takes all the standing tags."""
    choices = [
        Choice[Sequence[RowTag]](
            [tag],
            [Span(tag_title(tag.tag), "tag")],
            "rejected" if tag in rejected else f"step {step_list(tag.steps)}" * bool(tag.steps),
        )
        for tag in (*standing, *rejected)
    ]
    everything = "All that stand" if rejected else "All of them"
    return [*choices, Choice(standing, [Span(everything)], key=again)] if standing else choices


class LabellingScreen(ReviewScreen):
    def subject(self) -> Subject | None:
        raise NotImplementedError

    def _settled_subject(self) -> Subject | None:
        """A key meant for the trial that is on its way must not label the one that is still on show."""
        if not self.ready:
            self.say("Nothing was labelled: the screen is still loading.")
            return None
        return self.subject()

    def action_judge(self, verdict: str) -> None:
        if (subject := self._settled_subject()) is None:
            return

        def judge(tags: Sequence[RowTag]) -> None:
            label = subject.label(Verdict(verdict))
            self.context.labels.save(subject.name, *(label(tag.tag) for tag in tags))

        standing, rejected = subject.open_to(Verdict(verdict), self.context.labels.verdicts(subject.key))
        if not standing and not rejected:
            self.say(f"There is no tag here to {verdict}. t adds one; u undoes.")
        elif subject.pointed_at or (len(standing) == 1 and not rejected):
            judge(standing or rejected)
        else:
            choices = _tag_choices(standing, rejected, _JUDGING_KEYS[Verdict(verdict)])
            self.app.ask(Picker(f"{verdict.capitalize()} which tag?", choices), judge)

    def action_add_tag(self) -> None:
        if (subject := self._settled_subject()) is None:
            return

        def add(tag: str, note: str) -> None:
            steps = {step for standing in subject.tags if standing.tag == tag for step in standing.steps}
            steps |= set() if subject.step is None else {subject.step}
            self.context.labels.save(
                subject.name, subject.label(Verdict.ADD)(tag, steps=sorted(steps), note=note)
            )

        self.choose_tag("Add a tag" + ("" if subject.step is None else f" at step {subject.step}"), add)

    def choose_tag(self, question: str, add: Callable[[str, str], None]) -> None:
        """`add` is given the tag and a note."""

        def chosen(tag: str) -> None:
            if tag:
                prompt = Prompt(f"A note on {tag_title(tag)}", "optional")
                self.app.ask(prompt, lambda note: add(tag, note.strip()))
            else:
                self.app.ask(Prompt("Name the tag", "such as wrong_arguments"), named)

        def named(name: str) -> None:
            if tag := tag_named(name):
                chosen(tag)

        own = sorted(tag for tag in self.context.tags if tag not in ALL_RULES)
        # Causes and audit findings come last, so that the tags are in view at once.
        later = [rule.id for rule in ALL_RULES.values() if rule.family in (Family.CAUSE, Family.AUDIT)]
        choices = [
            Choice(tag, [Span(tag_title(tag), "tag") if tag else Span("A tag of your own…")], tag, also=tag)
            for tag in (*(tag for tag in ALL_RULES if tag not in later), *own, "", *later)
        ]
        self.app.ask(Picker(question, choices), chosen)

    def action_change_claim(self) -> None:
        if (subject := self._settled_subject()) is None:
            return

        def chosen(claim: Claim) -> None:
            self.context.labels.save(subject.name, subject.label(Verdict.CLAIM)(claim=claim))

        choices = [Choice(claim, [Span(spoken(claim))], meaning) for claim, meaning in _CLAIMS.items()]
        self.app.ask(Picker("What did the agent claim?", choices), chosen)

    def action_undo(self) -> None:
        self.context.labels.undo()
