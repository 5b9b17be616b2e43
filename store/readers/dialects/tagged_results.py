"""Results in tags: `<exit_code>`, then `<stdout>` and `<stderr>`."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered, between, streams
from store.records import Step

_EXIT_CODE = re.compile(r"<exit_code>(-?\d{1,9})</exit_code>")


def mend(steps: list[Step]) -> None:
    for call, output in answered(steps):
        if output.startswith(("<exit_code>", "<retrieval_status>")) and (
            match := _EXIT_CODE.search(output, 0, 400)
        ):
            settle(call, code=int(match[1]))
            if (stdout := between(output, "<stdout>", "</stdout>")) is not None:
                call.output = streams(
                    stdout, between(output.rpartition("</stdout>")[2], "<stderr>", "</stderr>")
                )
