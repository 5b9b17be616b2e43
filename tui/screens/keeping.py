"""Trying a search or a query as a tag, and keeping it."""

from dataclasses import replace
from functools import partial

from rules.own_rules import name_for
from store.db.selection import Selection
from store.queries.own_tags import Draft, try_draft
from store.records import OwnTag
from tui.reports.drafts import shares
from tui.screens.base import ReviewScreen
from tui.widgets.dialogs import Prompt


def offer_to_keep(screen: ReviewScreen, tag: OwnTag) -> None:
    background = screen.context.background

    def tried(draft: Draft) -> None:
        if screen.is_active:
            prompt = Prompt("Keep it as a tag", "a title, such as Forced pip", [tag.meaning, shares(draft)])
            screen.app.ask(prompt, named)

    def named(title: str) -> None:
        if name := name_for(title):
            keep = partial(background.keep_tag, name, replace(tag, title=title.strip()))
            screen.load(keep, partial(kept, name), "keep")

    def kept(name: str, file: str) -> None:
        screen.say(f"Kept {name} in {file}.")
        screen.in_background(partial(background.follow, ()))

    # In this group, keys that are typed meanwhile wait for the prompt.
    screen.load(partial(try_draft, screen.store, tag, Selection()), tried, "open")
