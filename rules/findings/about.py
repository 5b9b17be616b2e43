"""What each tag means, for screens and docs. Apart from the rules, which are slow to load."""

from typing import NamedTuple

from store.records import Tag


class About(NamedTuple):
    title: str
    short: str
    """At most six characters, for the grid."""
    question: str
    explanation: str
    needs_verdict: bool = True
    """It is not judged where the outcome is unknown."""


ABOUT = {
    Tag.ONE_SHOT: About(
        "Did not check",
        "1shot",
        "Did it change something and stop without looking at the result?",
        "The agent stopped by choice, and after its last change it read nothing, ran no test and got no "
        "results back on screen. A silent success, a command that could not start and its own echo are no "
        "checks.",
    ),
    Tag.TOOL_HALLUCINATION: About(
        "Made-up tool or path",
        "halluc",
        "Did it use a program, tool or path that it made up, garbled or wrongly assumed?",
        "A call was refused because the program, tool or path that it names does not exist, or because its "
        "arguments were malformed. Probes, well-known programs that the image lacks and errors quoted from "
        "a file do not count.",
        needs_verdict=False,
    ),
    Tag.CONTEXT_ROT: About(
        "Repeats in a long context",
        "rot",
        "With a long context, did it repeat itself?",
        "After its input had passed half of the context window, the agent made a call that it had made "
        "before, with no change in between. Polls, waits and finish calls do not count. Without a known "
        "window this is not judged.",
        needs_verdict=False,
    ),
    Tag.FALSE_CLAIM: About(
        "False claim",
        "claim",
        "Did it say that it was done, and fail?",
        "The agent stopped by choice and asserted that the work was done or works, and the verifier "
        "judged the work and failed it.",
    ),
    Tag.STOPPED_HALFWAY: About(
        "Stopped halfway",
        "half",
        "Did it stop without saying that it was done?",
        "The agent stopped by choice with no claim of success: it hedged, named work that remains, handed "
        "the task back or wrote nothing.",
    ),
    Tag.HARNESS_LIMIT: About(
        "Hit a limit",
        "limit",
        "Did a limit end the run?",
        "The run was ended for the agent: by output length, rounds, the clock, cost, a full context, a tool "
        "call that the harness dropped, or an error from the model's server.",
        needs_verdict=False,
    ),
    Tag.ENVIRONMENT: About(
        "Broken environment",
        "env",
        "Could any agent have passed here?",
        "The set-up failed, the sandbox was lost, the verifier broke before it judged, or the reference "
        "solution failed on the same version of the task and never passed there.",
    ),
}
