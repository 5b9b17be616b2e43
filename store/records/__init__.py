"""The typed records that every package shares. No I/O happens here."""

from store.records.cells import CELLS, Cell, cells_of
from store.records.errors import UserError
from store.records.files import Change, Fidelity, FileChange
from store.records.findings import (
    Action,
    Claim,
    Clue,
    EndedBy,
    ErrorLine,
    Finding,
    Kind,
    Outcome,
    Owner,
    Review,
)
from store.records.forks import Fork, LiveRun, Refresh
from store.records.labels import Judgement, Label, StandingTag, StoredTrial, Suspect, Verdict, utc_now
from store.records.own_tags import PATTERN_KEYS, KeptAnswer, OwnTag
from store.records.replay import Faithfulness, Grade, Replay, StepNote
from store.records.row_fields import USUAL_FIELDS, RowFields
from store.records.scores import Arm, Attempt, Branch
from store.records.server_errors import stop_of_error
from store.records.timing import Spent
from store.records.tool_errors import Refusal, is_well_formed, refusal_of
from store.records.trial import (
    TESTS_RAN,
    Call,
    CopiedLines,
    Crash,
    Job,
    Role,
    Source,
    Status,
    Step,
    Stop,
    TestResult,
    Trial,
    Verifier,
)
