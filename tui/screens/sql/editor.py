"""The query editor."""

from rich.text import Text
from textual.events import Key, Paste
from textual.message import Message
from textual.widgets import TextArea

from store.text import visible
from tui.drawing.code import SQL, coloured, learn
from tui.widgets.base import Themed

# A worker imports this module.
learn([SQL])


class Editor(TextArea, Themed):
    DEFAULT_CSS = """
    Editor, Editor:focus { border: none; padding: 0 1; background: $background; }
    """

    class Submitted(Message):
        """Enter was pressed after a closing semicolon."""

    def get_line(self, line_index: int) -> Text:
        [spans] = coloured([self.document.get_line(line_index)], SQL)
        parts = ((span.text, self.palette.style(span.ink, "clear")) for span in spans)
        return Text.assemble(*parts, end="", no_wrap=True)

    def on_key(self, event: Key) -> None:
        if event.key == "enter" and self.text.rstrip().endswith(";") and self.cursor_at_end_of_text:
            event.prevent_default()
            event.stop()
            self.post_message(self.Submitted())

    def on_paste(self, event: Paste) -> None:
        # What is pasted may have been copied from a trajectory.
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))
