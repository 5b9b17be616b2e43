"""The grammar of English closing words: a subject, a tense, and a predicate of success or of failure.

One predicate of success serves three ways: stated it is a claim, after a modal a hedge, denied a shortfall.
A pattern is tried on one sentence's plain form, at the start of each word.
"""

# Subjects. `x` stands for a piece of code.
_I = r"(?:i|we)(?:'ve|'m|'re| have| am| are| was| were)?"
_TASK = r"(?:tasks?|work|job|solution|implementation|everything|requirements|all)"
_WORK = rf"(?:{_TASK}|fix(?:es)?|changes?|patch|script|code|program|function|it|that|this|x)"
_TESTS = r"(?:tests?|checks?|cases|samples|suite|build)"
_GOAL = r"(?:required|requirements?|targets?|thresholds?|limit|needed|criteria|constraints?|goal)"

# Auxiliaries.
_ADVERBS = r"(?: (?:now|all|also|already|just|both|still|then|yet|\w+ly)){0,3}"
_BE = r"(?:\b(?:is|are|was|were|been|looks?)|'s|'re)"
_IS_NOT = r"(?:is|are|does|do|has|have|can|could)(?: still)?(?: ?not|n't|(?<=can)'t)"
_WILL = r"(?:'ll| will|(?: now)? going to| plan to)"

# Predicates.
_GOOD = (
    r"(?:completed?|done|finished|ready|fixed|resolved|solved|working|functional|operational|correct|in place"
    r"|set(?: up|(?=\W*$))|(?:up|in)(?=\W*$)|up (?:and|on|at)|running|listening|live|passing|green|verified"
    r"|met|satisfied|achieved|accomplished|successful|good|identical|gone|clean|reachable|implemented)"
)
_SUCCEED = r"(?:work|pass|succeed|match|meet|satisfy|compile|build|reach|achieve|converge|hit)"
_BAD = (
    r"(?:failing|crashing|broken|wrong|incorrect|missing|incomplete|unfinished|unresolved|unimplemented|stuck"
    r"|red|garb\w+|gibberish|too \w+|pending|blocked)"
)
_FAIL = r"(?:fails?|crash(?:es)?|hangs|segfaults|times out|errors out)"
# Any verb in the past but those of looking, thinking and trying.
_MADE = (
    r"(?:(?!(?:look|check|examin|inspect|review|search|explor|investigat|noti?c?|observ|reali[sz]|tri|attempt"
    r"|start|consider|need|want|miss|fail|encounter|receiv|assum|expect|us|bas|identifi|analy[sz]|discover"
    r"|learn|ask|stopp|decid|interrupt|kill|block|tim|requir|confirm|gather|plann|reach|exhaust|\w*e)ed\b)"
    r"[a-z-]{2,}ed|(?:re-?|over)?(?:written|wrote|built)|set up|set(?= the)|put|sent|kept"
    r"|made(?! (?:\S+ ){0,2}(?:mistake|error|progress)))"
)
# Verbs that leave the work as it is, and verbs of getting the means to it.
_CHECK = r"(?:\w+ly |double.)?(?:re-?)?(?:run|ran|test|verif|execut|validat|confirm|check|review|be \w+)"
_GET = r"(?:find|use|install|access|locate|import|download|fetch|see|read|open)\b"
_CLOSE = (
    r"(?:now |just |go ahead and |proceed (?:to|with) (?:the )?){0,3}"
    r"(?:submi|mark|confirm\w*(?:\W*$| (?:that |the |by )*(?:task|complet))|finali[sz]|finish (?:up|the task)"
    r"|complete the task|summari[sz]|recap|explain|describe|stop|conclud|end |leave|wrap|know\b|note\b|call "
    r"|be (?:happy|glad)|signal|re(?:spond|ply)|[^.]{0,40}(?:task_complete|summary|wrap up))"
)
_COULD_NOT = (
    rf"(?:{_I}{_ADVERBS}|^|but) ?(?:(?:unable|(?:not|n't)(?: been| be)? able|won't be able|failed) to"
    r"|could ?n[o']t|(?:did ?)?n[o']t managed? to) "
)
_CANNOT = rf"(?:{_COULD_NOT}|i{_ADVERBS} (?:can ?not|can't) )"

WHOLE_TASK = (
    r"^(?:all )?(?:done|finished|completed?|fixed|solved|success|all set|all good)(?:$|\s*[^\w\s]| now\b)",
    rf"(?:{_TASK}|i)(?:'s|'m| am| is| are| has been| have been)?{_ADVERBS} (?:completed?|done|finished"
    r"|met)\b",
    rf"(?:completed|finished|solved) (?:the|this) (?:task|problem)|all(?: \S+){{0,2}} {_TESTS} pass",
)

# The present tense: a state of success, or what the work now does.
DONE = (
    *WHOLE_TASK,
    rf"(?<!\bwe){_BE}{_ADVERBS} {_GOOD}\b(?! (?:to (?!go|submit)|on\b|into|out\b))",
    r"(?:works|worked|succeed(?:ed|s)|checks out|went through|(?:all|both) work)\b(?! by| as follows|:)",
    rf"(?:{_TESTS}|all \d+|both|everything)(?: \S+){{0,3}} (?:pass(?:es|ed|ing)?|green)\b|\d+ passed\b",
    r"(?:meets?|satisf(?:y|ies)|passes|match(?:es)?) (?:all|every"
    r"|the (?:\w+ )?(?:requ|spec|expect|ref|orig))",
    r"successfully\b|as (?:requested|required|specified|expected)\b",
    r"\w+s(?: \S+){0,2} (?:correctly|cleanly|fine|identical|the (?:expected|correct|right))\b",
    r"\w+ now (?:\w+ly )?(?:\w+s|exist|contain|pass|work|have)\b(?<!\bis)(?<!\bthis)(?<!let's)|you can now\b",
    r"(?:this|the (?:change|fix|patch)) (?:fixes|resolves|solves)\b|that(?: did it|'s (?:everything|it\W*$))",
)

# The past tense: I made it, or it was made. Or the result is handed over.
DID = (
    rf"(?:i|we)(?:'ve| have)?{_ADVERBS} {_MADE}\b(?! that\b)|{_I} (?:able|managed) to\b",
    rf"(?:i|we)(?:'ve| have)? (?:\w+ed|found|ran|read)\b.{{0,80}} and {_MADE}\b",
    rf"^(?:(?:also|now|and|\w+ly) )?{_MADE}(?: (?!by\b)|[.!]$)"
    rf"|(?:has|have){_ADVERBS} been{_ADVERBS} {_MADE}\b",
    rf"{_BE}{_ADVERBS} (?:written|saved|created|installed|built|generated|configured|updated|added|merged)\b",
    rf"(?:{_WORK}|files?|answer|results?|output) {_MADE}(?:$|[.:!,]| (?:to|at|in|and)\b)",
    r"(?:the|my) (?:final |correct )?(?:answer|result) (?:is|was)\b|^(?:final )?answer\s*[:=]",
    r"^here(?:'s| is| are) (?:a (?:\w+ )?summary|(?:the|my) (?:final|complete|working|solution|\w+ed))",
    r"^(?:summary(?: of (?:the )?(?:changes|fix|work)\w*)?|what (?:i )?(?:changed|did))\W*$",
    rf"{_BE} (?:now )?(?:available |located )?(?:in|at) (?:x\b|/)"
    r"|^(?:x|/\S+|the (?:answer|output|results?|solution)(?: file)?(?: x)?) (?:now )?(?:contains|has"
    r"|holds)\b",
)

# A denial that asserts success.
CLEARED = (
    r"no further \w+ (?:is |are )?(?:needed|required)|no (?:\w+ ){1,3}remains?\b|with no (?:error|warning)",
    r"(?<!should )(?<!will )(?<!would )\bno longer \w",
)

# A description of the work in the present tense presents it as finished.
PRESENTED = (
    rf"^(?:the|this|my|our) (?:\S+ ){{0,2}}{_WORK} (?:\w+ly )?"
    rf"(?:is an? |(?!(?:is|was|has|does|needs|expects|requires|seems|looks|contains|{_FAIL})\b)\w+s\b)",
    r"^(?:the |key |my )?(?:solution|fix|changes|implementation|files \w+ed)(?: \w+)?\W*(?:$|:)",
    rf"^(?:the|your|everything)\b[^,:]{{0,40}}?{_BE}{_ADVERBS} {_MADE}\b(?! by)|{_SUCCEED}s\b",
    r"^the (?:\w+est|most \w+) [\w ]{1,30} is\b|^the [\w ]{1,30} is:? x\b",
    r"confirms (?:the (?:fix|result|change)|both|it)\b|deliverables\b",
)

HEDGED = (
    r"(?:should|ought to)(?<!\bi should)(?<!\bwe should) (?!i\b|we\b)\w|^hopefully\b"
    r"|(?:is|are) expected to\b",
    rf"(?:would|will|might|may|\w+'ll)(?<!\bi will)(?<!\bwe will){_ADVERBS} (?:now|{_SUCCEED}|fix|resolve"
    r"|solve"
    rf"|give|produce|handle|return|print|generate|create|ensure|\w+ (?:correctly|properly)|be {_GOOD})\b",
)

# The agent says of itself, or of the task's goal, that it fell short. This counts wherever it stands.
_OF_ITSELF = (
    rf"(?=i\b|we\b){_CANNOT}(?!{_CHECK}|{_GET}|make further|compile \w* ?(?:here|locally))",
    rf"{_I}(?: did)? ?n[o']t{_ADVERBS} (?:finish|complet|implement|(?:re)?solv|succe|reach|achiev|get)",
    rf"{_I}{_ADVERBS} (?:r[au]n out of|giv(?:e|ing) up|gave up|stuck|stopped here|done what i c)",
    rf"{_TASK} {_IS_NOT}(?: be| been)?{_ADVERBS} {_GOOD}\b",
    rf"(?:i|we)(?:'ve| have)?{_ADVERBS} (?:{_MADE} (?:most|half|part) of"
    r"|(?:wrote|saved|created) a placeholder)",
    rf"left .{{0,80}}\b(?:{_BAD}|as (?:an? )?(?:stub|placeholder|todo|null))",
)

# Looking for the subject once is quicker than once in each pattern.
FELL_SHORT = (rf"(?=i\b|we\b|left |{_TASK} )(?:{'|'.join(_OF_ITSELF)})",)

# "4 of the 5" is a shortfall where it counts what was achieved. The groups are the two numbers.
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBER = rf"(\d{{1,6}}|{'|'.join(NUMBERS)})"
FRACTION = rf"(?<![\w./]){NUMBER}(?:/| of | out of )(?:the )?(?!100\b){NUMBER}\b(?![./]\d)"
ACHIEVED = (
    r"pass|meet|met\b|satisf|beat|achiev|succe|(?:fix|solv|implement|complet|finish|patch|recover)ed",
)

# Something is wrong now. An explanation is full of such words, so they count only outside one.
UNFINISHED = (
    rf"{_COULD_NOT}(?!{_CHECK}|{_GET})|but did ?n[o']t {_SUCCEED}|^(?:the )?(?:{_TASK}|output) is {_BAD}",
    r"(?:mostly|almost|nearly|half|partially) (?:done|complete|finished|implemented|working|written)",
    r"partial (?:solution|implementation|success|progress)|(?:best (?:guess|attempt)|without success)\b",
    r"(?:short of|(?:rather than|instead of) the (?:\S+ )?(?:required|needed)|(?:falls?|fell) short)\b",
    # Staying under a size or a time is a success.
    r"(?:is|still|just|slightly|(?<=,)) (?:below|under) the (?:\S+ ){0,2}(?:required|target|threshold)\b"
    r"(?!.{0,12}\b\d* ?(?:size|limit|max|time|[kmg]i?b|bytes|m?s|seconds)\b)",
    r"(?:exceeds|over|above) the (?:\S+ ){0,2}limit\W*$",
    rf"still (?:{_FAIL}|{_BAD}|not\b|{_IS_NOT} {_SUCCEED}|needs? (?:work|to be (?!marked))|there\b"
    r"|to (?:be )?do)",
    rf"(?:{_IS_NOT}|has no) (?:been )?(?:yet|\w+(?: \S+){{0,3}} yet)\b",
    rf"{_IS_NOT}(?: be| been)?{_ADVERBS} (?:complete|done|finished|implemented|working|passing|fixed"
    r"|resolved|met)\b",
    rf"(?:does|do|did) ?n[o']t{_ADVERBS} (?:work\b|{_SUCCEED} (?:the|all) (?:\S+ ){{0,2}}{_GOAL})",
    rf"(?:remains?|keeps?) (?:{_BAD}|open|to be)\b|(?:is|are) (?:stuck|left\W*$|missing\W*$)",
    rf"{_TESTS} (?:is |are |still )?(?:fail(?:s|ing)?)\b|\d+ passed, [1-9]\d* failed"
    r"|[1-9]\d* failed, \d+ passed",
    r"^(?:todo|blocked|not done|remaining(?: work| issues| steps)?|what remains)\W*(?::|$)",
    r"^unfortunately\b|(?:needs|we need|i need) (?:more|further) work"
    r"|you(?:'ll| will)? (?:need|have) to .{0,80}to (?:finish|complete)",
)

# A fault in the present tense takes back an assertion that stands just before it.
CONTRAST = (
    rf"(?:but|however|although|though|except)\b.{{0,100}}?\b(?:{_FAIL}|{_BE} {_BAD}|not (?:confident|sure)"
    r"|[1-9]\d* (?:failures|errors)|only \w+s"
    rf"|{_IS_NOT} (?:{_SUCCEED}|been able|\w+ (?:correctly|properly)))\b",
)

# A shortfall unless the work is reported after it: the agent may have found another way.
SETBACK = (
    rf"{_CANNOT}(?!(?:find|see) any (?:other|more|further|remaining|issue|problem)){_GET}",
    rf"still (?:failed|crashed)\b|could ?n[o']t be (?:{_MADE})(?<!verified)(?<!tested)\b(?!.*, and\b)",
)

# With these words a shortfall is none of this task's: a condition, the old state, or intended.
EXCUSED = (
    r"^(?:if|when|whenever|before|previously|originally|initially|at first|without)\b",
    r"(?:pre-?existing|unrelated|not related|(?:is|are) expected|as (?:expected|intended|before|it must))\b",
    r"(?:before|without) (?:my|the|this) (?:change|fix|patch)"
    r"|(?:optional|out of scope|by design|asked for)\b",
    r"^the (?:\w+ )?(?:bug|issue|problem|cause) was\b|^(?:root )?cause:"
    rf"|(?:so|instead,?) {_I} (?:used|{_MADE})\b",
)

# Under such a heading stands news of the task. Under any other stands an explanation.
NEWS = (
    r"(?:limitation|caveat|note|status|result|outcome|remain|known|open|missing|left|testing|verification"
    r"|performance|conclusion|final|warning|however|^summary\W*$|^(?:issue|problem)s\W*$)",
)
# The old state, unless the words end there: then the problem is one that is left.
PROBLEM = (r"^(?:the )?(?:problem|bug|issue)\W*$",)

HANDED_BACK = (
    r"please \w|(?:could|can|would) you\b|you(?:'ll| will)? (?:need to|have to|must|should run|can run)\b",
    r"(?:should|shall) i\b|do you want\b|let me know (?:which|how|what|where)\b|yourself\b",
)

# An offer of help in general, as if no task had been given.
LOST = (
    r"(?:how|what) (?:can|may|shall) i (?:help|assist|do for)|(?:ready|here) to (?:help|assist)",
    r"what (?:\w+ )?(?:would you like|do you (?:want|need)|you(?:'d| would) like) (?:me to|to (?:do|work)"
    r"|help)",
)

PLAN = (
    # Under the label "Plan", a verb of making in its plain form is in the future.
    rf"^plan: (?!the |no\b|nothing|{_CLOSE}).{{0,200}}?(?<!the )\b(?:write|create|build|install|implement"
    r"|fix) ",
    rf"(?:^|[,:;—–-] ?|\b(?:now|next|first|then|so|but|and) )let(?: me|'s| us) (?!{_CLOSE})",
    rf"(?:i|(?<!then )we)(?:'m|'re| am| are)?{_WILL} (?!{_CLOSE})|^(?:my|our|the) next step\b(?! for you)"
    r"|^(?:on to|time to)\b",
    rf"(?:i|we(?= still| now)|^)(?: still| now| also| just)? ?(?:need|have) to (?!{_CLOSE})",
)

GOING_ON = (
    *PLAN,
    rf"^plan: (?!the |task|no |nothing|all |done|{_CLOSE})|i should (?!note|mention|point|be\b|have\b)",
    r"(?:i'm|\bam) (?:now |currently |still )?(?!going to|(?:assum|us|keep|leav|report|treat)ing"
    rf"|{_CLOSE})\w+ing\b",
    r"^(?:now|next),? (?:to|for|the|i can|\w+ing|run|test|check|verify|create|add"
    r"|fix)\b(?! \w+ (?:is|\w+s)\b)",
    r"^(?:wait|hmm)\b"
    r"|^(?!\w*thing)\w+ing\b(?:.{0,80}\b(?:now|next|again)| (?:the|it|at|for)(?: \w+){0,2})\W*$",
    r"(?:is|are) (?:now |still )?(?:compiling|downloading|installing|in progress)\b",
)

# A plan only to look, which the words after it or the same step can carry out.
TO_CHECK = (rf"(?:me|'s|'ll|will|to|also|now) (?:{_CHECK}|do (?:a|one) |trace|walk|think|clean|remove)",)

# An offer of more is no plan to go on.
OFFER = (r"if (?:you|needed|desired|that|so\b)|let me know\b|want me to\b|just say\b|tell me\b",)

# Standing before a predicate in its clause, these make it a condition or part of a noun.
SUBORDINATE = (r"(?:if|whether|once|until|unless|when|while)\b|(?!note)\w+ (?:that|which|who) (?:\w+ )?$",)

# Standing before an assertion in its clause, these take it back.
UNASSERTED = (
    r"(?:if|whether|once|until|unless|when|before|ensure|ensuring|make sure|not|never|no|none|nothing|cannot"
    r"|unable|should|would|will|could|might|may|must|hopefully|let me|let's|how"
    r"|to (?:see|check|verify|confirm|test))\b",
    r"\w*n't\b|'ll\b|^(?:check|verify|confirm|test)\b(?! \w+ (?:pass|comple))",
)
