"""English closing words. Each pattern is matched against one sentence's plain form."""

_I = r"\b(?:i|we)"
_ADVERBS = r"(?: (?:now|all|also|already|just|both|indeed|then|\w+ly)){0,3}"
_WORK = (
    r"(?:tasks?|work|job|solutions?|implementation|fix(?:es)?|changes?|set-?up|everything|all|it|that|this"
    r"|script|code|program|analysis|build|installation|migration|configuration|conversion)"
)
_MADE = (
    r"(?:(?:re-?)?(?:created|written|wrote|implemented|built|generated|configured|installed|compiled|started)"
    r"|fixed|added|updated|saved|completed|finished|resolved|solved|patched|modified|changed|refactored"
    r"|converted|translated|ported|migrated|deployed|set up|recovered|restored|extracted|merged|applied"
    r"|replaced|removed|corrected|repaired|addressed|optimi[sz]ed|produced|placed|put|stored|made|delivered"
    r"|trained|computed|calculated|determined|decoded|decrypted|cracked|saniti[sz]ed|exported|committed"
    r"|pushed|renamed|moved|copied|deleted|sorted|filled|populated|recorded|prepared|provided|developed"
    r"|designed|crafted|enabled|wired|switched|reworked|adjusted|extended|upgraded|moderni[sz]ed|proved|proven"
    r"|cleaned|secured|published|submitted|scheduled|booked|sent|launched|transcribed|assembled|drafted)"
)
_FINISHED = (
    r"(?:completed?|done|finished|ready|fixed|resolved|solved|working|functional|operational|correct|in place"
    r"|set up|all set|up and running|running|live|passing|green|verified|validated|met|satisfied|fulfilled"
    r"|accomplished|achieved|successful|good to go|identical)"
)
_TO_CHECK = (
    r"(?:(?:fully|actually|directly|\w+ly) )?(?:re-?)?"
    r"(?:run|ran|test|verif|execut|validat|confirm|check|reproduc|benchmark|compil\w+ (?:it )?(?:here|locally))"
)
_TO_CLOSE = (
    r"(?:now |just |go ahead and |proceed (?:to|with) (?:the )?)*"
    r"(?:submi|mark|confirm(?:ing)? (?:that )?(?:the )?(?:task|complet)|finali[sz]|finish (?:up|the task)"
    r"|complete the task|summari[sz]|recap|explain|stop|conclud|end |leave|wrap|know\b|be happy|be glad"
    r"|(?:provide|give|write) (?:you )?(?:a|the) (?:\w+ )?summary|walk you|note\b|call |signal|declare)"
)

DONE = (
    rf"^(?:all )?(?:done|finished|completed?|fixed|solved|success|all set|all good)(?:$|\s*[^\w\s]| and\b)",
    rf"(?:\b(?:is|are|was|were|been|am|looks?)|'s|'re|'m){_ADVERBS} {_FINISHED}\b(?! (?:to be|on|into|out)\b)",
    rf"\b{_WORK}{_ADVERBS} (?:complete[d]?|done|finished|accomplished|solved)\b",
    r"\bsuccessfully\b|\bsucceed(?:ed|s)\b|\bas (?:requested|required|specified)\b",
    r"(?<!\bit )(?<!\bthis )\bworks(?! by)\b(?<!how it works)|^(?:it|this) works\b(?! by)|\b(?:so|and) it works\b",
    r"\b(?:tests?|checks?|cases|suite|all \d+|both|everything)(?: \S+){0,3} pass(?:es|ed|ing)?\b|\b\d+ passed\b",
    r"\b(?:meets?|satisf(?:y|ies)|fulfill?s?|passes|matches) (?:all|every|the (?:\w+ )?(?:requ|spec|expect|ref|orig))",
    r"\b(?:requirements|criteria|constraints) (?:\w+ )?(?:met|satisfied)\b|\b(?:configured|up) and running\b",
    r"\bnow (?:\w+ly )?(?:works|passes|builds|compiles|runs|handles|returns|produces|supports|contains|serves)\b",
    r"\b(?:compiles|builds|runs|produces|behaves)(?: \S+){0,2} (?:correct|clean|identical|without|as expected)",
    r"\bmark(?:ing)? (?:the |this )?(?:task |it )?(?:as )?complete|\bconfirm(?:ing)? (?:task )?completion",
    r"\bready (?:to submit|for (?:grading|submission|use|review))|\bno further \w+ (?:is |are )?(?:needed|required)",
)

DID = (
    rf"{_I}(?:'ve| have)?{_ADVERBS} {_MADE}\b",
    rf"{_I}(?:'ve| have)? \w+ed\b.{{0,80}} and {_MADE}\b",
    rf"\b(?:has|have){_ADVERBS} been{_ADVERBS} {_MADE}\b",
    rf"\b(?:is|are|was|were){_ADVERBS} (?:written|saved|created|implemented|installed|built|generated|deployed)\b",
    rf"^(?:(?:also|now|and|\w+ly) )?{_MADE}\b(?! (?:by|files?:))",
    rf"\b(?:{_WORK}|bugs?|issues?|files?|answer|results?|output|models?|report|x) {_MADE}(?:$|[.:!,]| (?:to|at|in|and)\b)",
    r"\b(?:the|my) (?:final |correct )?(?:answer|result|flag|password|best move) (?:is|was)\b|^(?:final )?answer\s*[:=]",
    r"^here(?:'s| is| are) (?:a summary|what (?:i|was) (?:did|done|changed)|the (?:final|completed?|fixed|working))",
    r"^(?:summary of (?:the )?(?:changes|fix|work)|what (?:i )?(?:changed|did))\b",
    rf"\b(?:{_WORK}|output|answer|file|deliverables?|report|results?) (?:is|are|lives) (?:now )?(?:available )?(?:in|at) (?:x|/)",
    r"\byou can now\b|\b(?:this|the (?:change|fix|patch)) (?:fixes|resolves|solves)\b|\bx now \w+s\b",
)

HEDGED = (
    r"\b(?:should|would|will|ought to|'ll|might|may)(?: (?:now|then|also|all|hopefully|\w+ly))* "
    r"(?:work|pass|fix|resolve|solve|give|produce|handle|match|meet|satisfy|run|compile|build|return|print"
    r"|output|generate|create|succeed|do (?:it|the|what)|address|prevent|ensure|allow|make|contain|show|serve"
    r"|take care|no longer|behave|function|start|yield|achieve|get|cover"
    rf"|be(?: \w+ly| now)? (?:{_FINISHED}|able|enough|sufficient|fine|ok|right|good|it|all|accessible|available|gone))",
    r"^hopefully\b|\b(?:is|are) expected to (?:work|pass)",
)

REMAINS = (
    rf"{_I}(?:'m| am| was| were| are|'ve been| have been)?(?: \w+ly| still)? (?:unable|not able) to (?!{_TO_CHECK})",
    rf"{_I}(?: \w+ly| still)? (?:wasn't|weren't|haven't been|have not been|won't be) able to (?!{_TO_CHECK})",
    rf"{_I}(?: \w+ly| still| therefore)? (?:could ?n[o']t|can ?not|can't|failed to|did ?n[o']t manage to) "
    rf"(?!{_TO_CHECK}|(?:find|see|spot) any (?:other|more|further|remaining|issue|problem))",
    rf"^(?:unable to|could ?n[o']t|failed to) (?!{_TO_CHECK})",
    rf"{_I}(?: have ?n[o']t| did ?n[o']t|'ve not)(?: yet)? (?:finish|complet|implement|get\b|got|fix|solv|succe|reach|achiev|found)",
    rf"{_I}(?:'ve| have)? (?:r[au]n out of (?:time|steps|turns|budget)|g[ai]ve[n]? up|(?:must|have to) (?:stop|decline))",
    rf"{_I}(?:'m| am| are| got) (?:stuck|blocked)|\bi (?:won't|will not) (?:help|assist|do|be)\b",
    r"\bstill (?:\w+ly )?(?:fails?|failing|needs?|missing|broken|crash|hangs?|errors?\b|not\b|\w+n't|do(?:es)? not|to (?:do|be)"
    r"|(?:have|has) to|unresolved|incomplete|outstanding|pending|wrong|too\b|short|in progress|(?:training|building|compiling)\b)",
    rf"(?:\bnot|n't) yet (?!been (?:run|test|verif)|{_TO_CHECK})|\byet to be\b|n[o']t (?:\w+ ){{0,2}}(?:done|implemented|finished|working) yet\b",
    rf"\b{_WORK} (?:is|are|remains?) (?:not(?: \w+ly)? (?:complete|done|finished|working|solved|possible)|incomplete|unfinished|impossible|blocked)",
    rf"\b{_WORK} (?:isn't|aren't|is not|(?:could|can) ?n[o']t be)(?: \w+ly)? (?:complete|done|finished|solved|working)",
    r"\b(?:remains?|is left|are left) (?:to (?:be )?(?:do|fix|impl|writ|add|compl)|unresolved|unfixed|unimplemented|unsolved|broken|open\b|failing)",
    r"^(?:(?:the )?(?:only )?remaining (?:work|issues?|steps?|tasks?|problems?|failures?|blockers?)|what(?:'s| is)? (?:left|remains|missing)|to-?do|blockers?|not (?:done|implemented))(?:$|:| is\b| are\b)(?!\W*(?:none|nothing))",
    r"\b(?:issues?|problems?|failures?|errors?|bugs?|work|steps?) (?:still )?remains?\b",
    r"\bonly partial|\bpartial(?:ly)? (?:solution|implement|complet|success|fix|work|done)|^unfortunately\b",
    r"\b(?:falls?|fell) short\b|\b(?:below|short of|misses) the (?:\S+ ){0,2}(?:required|requirement|target|threshold)",
    r"\b(?:does|did|do) ?n[o']t (?:\w+ )?(?:meet|reach|achieve|satisfy) the\b",
    r"\bleft .{0,120}\b(?:unimplemented|unfinished|unresolved|as (?:an? )?(?:stubs?|placeholders?|todos?|null))\b",
    r"\b(?:is|are) (?:only|just) (?:a )?(?:stubs?|placeholders?)\b",
    r"\bto (?:finish|complete) (?:this|the|it)\b.{0,60}\b(?:you|please)\b|\byou(?:'ll| will|'d| would)? (?:still )?(?:need|have) to .{0,80}\b(?:yourself|manually|to (?:finish|complete))\b",
)

# Words that make a remainder no remainder of this task: a condition, the old state, or someone else's fault.
EXCUSED = (
    r"^(?:if|when|whenever|in case|before|previously|originally|initially|at first|without)\b|\b(?:if|when|unless) (?:\S+ ){1,5}(?:still|not yet)\b",
    r"\bpre-?existing\b|\bunrelated\b|\bnot related\b|\bas (?:expected|intended)\b|\bbefore (?:my|the|this) (?:change|fix)",
    r"\b(?:no|zero|nothing)(?: \w+){0,3} (?:remains?|remaining|left|still)\b|\b(?:optional|out of scope|by design)\b",
    rf"\b(?:so|instead,?) (?:i|we)(?:'ve| have)? (?:instead )?(?:used|{_MADE})\b|\b(?:that|which|who)(?: \w+)? (?:still|n[o']t yet)\b",
    r"n[o']t yet (?:started|acquired|running)",
)

HANDED_BACK = (
    r"\bplease (?:run|provide|share|confirm|tell|clarify|check|install|try|upload|send|paste|specify|execute)\b",
    r"\b(?:could|can|would) you\b|\byou(?:'ll| will)? (?:need|have) to\b|\byou (?:can|should|must) (?:run|try|use)\b",
    r"\b(?:should|shall) i\b|\bdo you want\b|\blet me know (?:which|how|what|where)\b",
)

GOING_ON = (
    rf"(?:^|[,:;—–-] ?|\b(?:now|next|first|then|so|but|and) )(?:let me|let's|let us) (?!{_TO_CLOSE})",
    rf"{_I}(?:'ll| will|(?:'m| am|'re| are)(?: now)? going to| (?:still |now |also )?(?:need|have to|must|should|plan to)) "
    rf"(?!(?:to )?{_TO_CLOSE})",
    rf"^(?:now|next),? (?:to\b|for\b|(?:i'm |i am )?\w+ing\b)|^(?:the )?next step(?: is|:)|^need to (?!{_TO_CLOSE})",
    rf"{_I}(?:'m| am) (?:now |currently |still )(?!(?:going to )?{_TO_CLOSE})\w+ing\b|^(?:wait|waiting|hmm)\b",
)

# An offer of more is no plan to go on.
OFFER = (
    r"\bif (?:you|needed|desired|that|so\b)|\blet me know\b|\bwant me to\b|\bjust (?:say|tell)\b|\btell me\b",
)

# Standing before an assertion in its clause, these words take it back.
UNASSERTED = (
    r"\b(?:if|whether|once|until|unless|when|before|ensure|ensuring|make sure|not|never|no|none|nothing|cannot|unable"
    r"|should|would|will|could|might|may|must|hopefully|let me|let's|how|to (?:see|check|verify|confirm|test))\b"
    r"|n't\b|'ll\b|^(?:check|verify|confirm|test)\b",
)
