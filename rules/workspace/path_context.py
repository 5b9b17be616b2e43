"""Where a command or tool stands while it works."""

from msgspec import Struct

from rules.shell import Word
from rules.shell.words import read_word
from rules.workspace.disk import Disk
from rules.workspace.text import LOST, Place


class PathContext(Struct):
    disk: Disk
    folder: Place
    doubt: str = ""
    """Why the command may not have run, or not have worked."""

    def at(self, path: str) -> Place:
        place, links = self.folder.to(path), self.disk.links
        if links and not links.isdisjoint([*path.split("/"), *place.path.split("/")]):
            place = place.doubted("the path may lead through a link", vague=True)
        return place.doubted(self.doubt)

    def of(self, word: Word) -> Place | None:
        """None where the shell made the path from something that we cannot see."""
        if word.literal:
            return (
                self.at("./" + word.text if word.text.startswith("~") else word.text) if word.text else None
            )
        home = word.raw == "~" or (word.raw.startswith("~/") and read_word(word.raw[1:]).literal)
        return self.at(word.text) if home else None

    def all_of(self, words: list[Word]) -> list[Place]:
        """The places that a command changes. One that cannot be told may be any."""
        places = [self.of(word) for word in words]
        if None in places:
            self.disk.doubt_all("a command whose paths the shell expanded may have changed it")
        return [place for place in places if place]

    def enter(self, word: Word) -> Place:
        place = (word.text != "-" and self.of(word)) or LOST
        return Place(place.path, "the working directory is not certain", vague=True) if place.doubt else place
