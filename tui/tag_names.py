"""The tag that a person means, whether they type it in the reviewer or on the command line."""

from rules.findings.about import ABOUT


def tag_named(text: str) -> str:
    """Reports show a tag by its title, so `did not check` means one_shot."""
    titles = {_identifier(about.title): tag.value for tag, about in ABOUT.items()}
    return titles.get(name := _identifier(text), name)


def _identifier(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())
