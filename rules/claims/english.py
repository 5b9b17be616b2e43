"""English closing words. A pattern is tried on one sentence's plain form, at the start of each word."""

_I = r"(?:i|we)"
_ADVERBS = r"(?: (?:now|all|also|already|just|both|indeed|then|\w+ly)){0,3}"
_WORK = (
    r"(?:tasks?|work|job|solutions?|implementation|fix(?:es)?|changes?|set-?up|everything|all|it|that|this"
    r"|script|code|program|analysis|build|installation|migration|configuration|conversion)"
)
# Any verb in the past but those of looking, thinking and trying.
_MADE = (
    r"(?:(?!(?:look|check|examin|inspect|review|search|explor|investigat|noti?c?|observ|reali[sz]|tri|attempt"
    r"|start|consider|need|want|miss|fail|encounter|receiv|assum|expect|us|bas|identifi|analy[sz]|discover"
    r"|learn|ask|suspect|guess|confus|stopp|decid|view|open|list|interrupt|kill|block|tim|detail|unexpect"
    r"|requir|suppos|forc|limit|stall|exhaust|misunderstood|overlook|ne|inde|proce|spe|fe|se|shar|nam"
    r"|inferr|deduc|mention|reason|recall|remember|initiat|pinpoint|seem|hop|wonder|plann"
    r"|confirm|gather)ed\b)"
    r"[a-z-]{2,}ed|(?:re-?|over)?(?:written|wrote|built)|set up|set(?= the)|put|sent|proven|split|kept"
    r"|made(?! (?:\S+ ){0,2}(?:mistake|error|typo|progress|breakthrough)))"
)
_FINISHED = (
    r"(?:completed?|done|finished|ready|fixed|resolved|solved|working|functional|operational|correct|in place"
    r"|set up|(?:all )?set(?=\W*$)|all set|up(?= and running| on| at|\W*$)|running|listening|live"
    r"|passing|green|verified|validated|met|satisfied|fulfilled|accomplished|achieved|successful"
    r"|good to go|identical|gone|eliminated|clean|served|booted|wired up)"
)
_TO_CHECK = (
    r"(?:\w+ly )?(?:re-?)?"
    r"(?:run|ran|test|verif|execut|validat|confirm|check|reproduc|benchmark"
    r"|guarantee|be (?:\w+ )?(?:sure|certain)"
    r"|compil\w+ (?:it )?(?:here|locally))"
)
_TO_GET = r"(?:find|use|install|access|locate|import|download|fetch|reach|rely|see|read|open|view)\b"
_TO_CLOSE = (
    r"(?:now |just |go ahead and |proceed (?:to|with) (?:the )?){0,3}"
    r"(?:submi|mark|confirm\w*(?:\W*$| (?:that |the )*(?:task|complet))|finali[sz]|finish (?:up|the task)"
    r"|complete the task|summari[sz]|recap|explain|describe|outline|break (?:it )?down|stop|conclud|end "
    r"|leave"
    r"|wrap|know\b|be (?:happy|glad)|(?:provide|give|write) (?:you )?(?:a|the) (?:\w+ )?summary|walk you"
    r"|note\b"
    r"|call |signal|re(?:spond|ply|-?confirm)|[^.]{0,40}task_complete|declare)"
)
# After "I am", these describe the finished work or the report itself.
_STANDING = (
    r"(?:going to|(?:assum|us|keep|leav|return|report|treat|rely|provid|includ|stopp|hop|interpret|giv)ing)\b"
)
_CANNOT = (
    rf"(?:{_I}(?:'m| am| was| were| are|'ve been| have been)?(?: \w+ly| still)? (?:unable|not able) to"
    rf"|{_I}(?: \w+ly| still)? (?:wasn't|weren't|haven't been|have not been|won't be) able to"
    rf"|{_I}(?: \w+ly| still| therefore)? (?:could ?n[o']t|can ?not|can't|failed to|did ?n[o']t manage to)"
    r"|^(?:unable to|could ?n[o']t|failed to)) "
)

DONE = (
    r"^(?:all )?(?:done|finished|completed?|fixed|solved|success|all set|all good)"
    r"(?:$|\s*[^\w\s]| and\b| now\b)",
    r"(?:\b(?:is|are|was|were|been|am|looks?)|'s|'re"
    rf"|'m){_ADVERBS} {_FINISHED}\b(?! (?:to be|on|into|out|through)\b)",
    rf"{_WORK}{_ADVERBS} (?:completed?|done|finished|accomplished|solved)\b",
    r"successfully\b|succeed(?:ed|s)\b|as (?:requested|required|specified)\b|checks out\b"
    r"|^that did it|got it working",
    r"works\b(?! by| as follows|:)|(?:all|both) work\b|(?:it|that|this) worked\b|went through\b",
    r"(?:tests?|checks?|cases|suite|all \d+|both|everything)(?: \S+){0,3} pass(?:es|ed|ing)?\b"
    r"|\d+ passed\b|(?:tests|cases|checks|all) green\b",
    r"(?:meets?|satisf(?:y|ies)|fulfill?s?|passes|match(?:es)?) (?:all|every"
    r"|the (?:\w+ )?(?:requ|spec|expect|ref|orig))",
    r"(?:requirements|criteria|constraints) (?:\w+ )?(?:met|satisfied)\b|(?:configured|up) and running\b",
    r"(?:compiles|builds|runs|produces|behaves|returns)(?: \S+){0,2} "
    r"(?:correct|clean|identical|without|with no|fine|as expected|expected)",
    r"mark(?:ing)? (?:the |this )?(?:task |it )?(?:as )?complete|confirm(?:ing)? (?:task )?completion",
    r"ready (?:to submit|for (?:grading|submission|use|review))|everything looks good",
    r"that's (?:everything|it ?(?:[^\w\s]|$))|^mission accomplished|(?:\w+ed|\w+s|working) as expected\b",
    r"(?:clear|meet|satisfy|pass)ing (?:all|every)\b|(?:is|are) (?:\w+ and )?(?:reachable|back on)\b",
)

# A denial that asserts success.
CLEARED = (
    r"no further \w+ (?:is |are )?(?:needed|required)|no (?:\w+ ){1,3}remains?\b|no failures\b",
    r"(?<!should )(?<!will )(?<!would )\bno longer (?:\w+s|crash|fail|raise|appear)\b",
)

DID = (
    rf"{_I}(?:'ve| have)?{_ADVERBS} {_MADE}\b(?! that\b)|{_I} (?:was able|were able|managed) to\b",
    rf"{_I}(?:'ve| have)? (?:\w+ed|found|ran|read)\b.{{0,80}} and {_MADE}\b",
    rf"(?:has|have){_ADVERBS} been{_ADVERBS} {_MADE}\b",
    rf"(?:is|are|was|were|'s){_ADVERBS} (?:written|saved|created|implemented|installed|built|generated"
    r"|deployed"
    r"|trained|configured|stored|recovered|merged|updated|added)\b",
    rf"^(?:(?:also|now|and|\w+ly) )?{_MADE}(?: (?!by\b)|[.!]$)|(?<=, )(?:saved|written) (?:to|in|at)\b",
    rf"(?:{_WORK}|bugs?|issues?|files?|answer|results?|output|models?|report|x) {_MADE}(?:$|[.:!,]"
    r"| (?:to|at|in|and)\b)",
    r"(?:the|my) (?:final |correct )?(?:answer|result|flag|password|best move) (?:is|was)\b"
    r"|^(?:final )?answer\s*[:=]",
    r"^here(?:'s| is| are) (?:a (?:\w+ )?summary|what (?:i|was) (?:did|done|changed)"
    r"|(?:the|my) (?:final|complete|fixed|working|corrected|updated|solution))",
    r"^(?:summary(?: of (?:the )?(?:changes|fix|work)\w*)?|what (?:i )?(?:changed|did))\W*$",
    r"(?:\b(?:is|are|lives?)|'s) (?:now )?(?:available |located )?(?:in|at) (?:x|/)|the fix is in\b"
    r"|^(?:x|/\S+) contains\b",
    r"you can now\b|^now (?:it|the \w+|x) (?!is\b)\w+s\b",
    r"(?:this|the (?:change|fix|patch)) (?:fixes|resolves|solves)\b",
    r"\w+ now (?:\w+ly )?(?:\w+s|exist|contain|pass|work|return|match|use"
    r"|have)\b(?<!\bis)(?<!\bthis)(?<!let's)",
)

# A report that describes the work as it now stands presents it as finished, with or without the word.
_PRODUCT = (
    r"(?:solution|implementation|fix|patch|changes?|script|program|function|class|query|regex|filter|proof"
    r"|pipeline|parser|converter|(?:de)?compressor|server|site|approach)"
)
PRESENTED = (
    rf"^(?:the|this|my|our) (?:\S+ ){{0,2}}{_PRODUCT} (?:\w+ly )?"
    r"(?:is an? |(?!(?:is|was|has|does|needs|expects|requires|seems|appears|looks|contains)\b)\w+s\b)",
    r"^(?:x|/\S+) (?:now )?(?:has|holds)\b|(?:prints|shows|gives|returns) the (?:expected|correct|right)\b",
    r"confirms (?:the (?:fix|result|change)|both|it works)\b|no differences\b|deliverables\b",
    r"^(?:the |key |my )?(?:solution|fix|changes|implementation|modifications|files (?:changed|created))"
    r"(?: made| applied| summary| details)?\W*(?:$|:)",
)

# In a description, these words tell of something that is wrong.
TROUBLE = (
    r"(?:fails|crashes|hangs|segfaults|times out|breaks|errors out|wrong|broken|too \w+|is to|would be)\b",
)

# Under these headings stands the old state, or the workings of the product: no news of the task.
BACKGROUND = (
    r"^(?:the )?(?:(?:root )?cause|before|background|diagnosis|how it works|usage|behaviou?r"
    r"|(?:key )?features|algorithm|(?:issues|bugs|problems) (?:fixed|found and fixed))\b"
    r"(?! (?:is|that|still|remains))",
)

# The same, unless the words end there: then the problem is one that is left.
PROBLEM = (r"^(?:the )?(?:problem|bug|issue)(?: summary| analysis| description)?\W*$",)

HEDGED = (
    r"(?:should|ought to)(?<!\bi should)(?<!\bwe should)(?<!\byou should)(?: now| then| all)* (?!i\b"
    r"|we\b)\w",
    r"(?:would|will|might|may)(?<!\bi will)(?<!\bwe will)(?: (?:now|then|also|all|\w+ly)){0,3} "
    r"(?:work|pass|fix|resolve|solve|give|produce|handle|match|meet|satisfy|run|compile|build|return|print"
    r"|output|generate|create|succeed|do (?:it|the|what)|address|prevent|ensure|allow|make|contain|show|serve"
    r"|take care|no longer|behave|function|start|yield|achieve|cover|appear|\w+ (?:correctly|properly)"
    rf"|be(?: \w+ly| now)? (?:{_FINISHED}|enough|sufficient|fine|right|accessible|available|reachable))",
    r"^hopefully\b|(?:is|are) expected to (?:work|pass)|you should (?:now )?(?:see|be able|get)\b",
    r"(?:it|that|this)'ll (?:work|pass|do)\b",
)

REMAINS = (
    rf"{_CANNOT}(?!{_TO_CHECK}|{_TO_GET})",
    rf"{_I}(?: have ?n[o']t| did ?n[o']t|'ve not)(?: yet)? (?:finish|complet|(?:get|got)\b(?! any)|solv"
    r"|succe|reach|achiev|manage|resolv|been able to (?:get|fix|make))",
    rf"but (?:could ?n[o']t|was unable to|wasn't able to|failed to) (?!{_TO_CHECK}|{_TO_GET})",
    r"ha(?:s|ve) ?n[o']t been implemented"
    r"|need(?<!would need)s? (?:more|further) (?:work|investigation|debugging)",
    r"(?:implemented|finished|completed|fixed|ported|patched|solved) "
    r"(?:most|some|half|part|(?P<n>\d+)(?! of (?:the )?(?P=n)\b)"
    r"|(?P<w>one|two|three|four)(?= of the (?!(?P=w))(?:two|three|four|five)\b)) of\b",
    rf"{_I}(?:'ve| have|'m| am)? (?:r[au]n out of (?:time|steps|turns|budget)|g[ai]v(?:e|en|ing) up"
    r"|stopped (?:here|because)|(?:must|have to) (?:stop|decline))",
    rf"{_I}(?:'m| am| are| got) (?:stuck|blocked)|i (?:won't|will not) (?:help|assist|do|be)\b",
    r"still(?<!was still)(?<!were still) (?:\w+ly )?(?:fails?\b|failing|needs?(?! no)|missing|broken|red\b"
    r"|crash(?!ed)|hangs?|errors?\b|not\b|\w+n't"
    r"|do(?:es)? not|to (?:do|be)|(?:have|has) to|unresolved|incomplete|outstanding|pending|wrong|too\b|short"
    r"|in progress|(?:training|building|compiling)\b)",
    r"(?:bug|error|issue|problem|crash|failure|segfault)s? (?:is "
    r"|are )?(?:still (?:there|present|occur)|persists?\b)",
    r"(?:^not|\b(?:ha(?:ve|s)|is|are|am|do(?:es)?|did|can|'ve|'m|'s) ?n[o']t|\bbut not) yet "
    rf"(?!(?:been )?{_TO_CHECK})|\byet to be\b",
    rf"\w++(?:'t)?+(?<=n[o']t) (?!(?:been )?{_TO_CHECK})(?:\w+ ){{1,4}}yet\b",
    rf"{_WORK} (?:(?:is|are|remains?) (?:incomplete|unfinished|impossible|blocked|not (?:possible|feasible))"
    r"|(?:(?:is|are|was) ?n[o']t|(?:could|can) ?n[o']t be|can't be)(?: \w+ly)? (?:complete|done|finished"
    r"|solved)|ha(?:s|ve) ?n[o']t been (?:completed|done|finished|solved))",
    r"(?:remains?|is left|are left) (?:to (?:be )?(?:do|fix|impl|writ|add|compl)"
    r"|un(?:resolved|fixed|implemented"
    r"|solved|met)|broken|open\W*$|failing|incomplete)",
    r"^(?:(?:the )?(?:only )?remaining (?:work|issues?|steps?|tasks?|problems?|failures?|blockers?)"
    r"|what(?:'s| is)? (?:left|remains|missing)|to-?do|blocke(?:d|rs?)|not (?:done|implemented))"
    r"(?:$|:| is\b| are\b)(?!\W*(?:none|nothing))",
    r"(?:issues?|problems?|failures?|errors?|bugs?|work"
    r"|steps?) (?:still )?remains?\b(?! (?:the same|unchanged|solved|fixed))",
    r"only partial|partial(?:ly)? (?:solution|implement|complet|success|fix|work|done|progress)"
    r"|^unfortunately\b.{0,100}(?:not\b|n't|\bno\b|unable|fail|crash|error|too )",
    r"(?:falls?|fell) short\b|(?:below|short of|misses) the (?:\S+ ){0,2}(?:required|requirement|target)",
    r"(?:accuracy|score|similarity|rate)\b.{0,50}\b(?:below|under) the (?:\S+ )?(?:required|threshold)",
    r"(?:which|but|still) (?:\w+ ){0,2}(?:exceeds|over|above) the (?:\S+ ){0,2}limit|as far as i could\b",
    r"(?:issue|problem|bug)s? (?:is|are) ?n[o']t (?:\w+ly )?(?:resolved|fixed|solved)\b",
    r"(?:keeps? (?:failing|crashing|timing out)|(?:is|remains) stuck)\b",
    r"\d+ \w+, (?:over|above) the \S+ limit",
    r"(?:does|did|do) ?n[o']t (?:\w+ )?(?:meet|reach|achieve|satisfy|hit) the\b|\d+ passed, [1-9]\d* failed",
    r"left .{0,120}\b(?:unimplemented|unfinished|unresolved"
    r"|as (?:an? )?(?:stubs?|placeholders?|todos?|null))\b",
    r"(?:is|are) (?:only|just) (?:a )?(?:stubs?|placeholders?)\b"
    r"|a placeholder (?:answer|solution|result|x)\b",
    r"(?:requirements?|criteria|targets?) (?:is|are|was|were) ?n[o']t (?:\w+ly )?met\b",
    r"to (?:finish|complete) (?:this|the|it)\b.{0,60}\b(?:you|please)\b",
    r"you(?:'ll| will|'d| would)? (?:still )?(?:need|have) to .{0,80}\b(?:yourself"
    r"|to (?:finish|complete))\b",
    rf"{_I} (?:did ?n[o']t|have ?n[o']t) implement",
    r"best (?:guess|attempt)\b|(?:my|a) best effort\b|no more ideas\b",
    r"(?:mostly|almost|nearly|half) (?:done|complete|finished|there)\b|done (?:what|all) i (?:can|could)",
    r"(?:short of|rather than|instead of) the (?:\S+ )?(?:required|needed)\b|short of the \d",
    r"(?<![\d.])(\d+)(?:/| of | out of )(?!\1\b)\d+ (?:tests|checks|cases) (?:are |now )?pass",
)

# A remainder unless the work is reported after it: the agent may have found another way.
SETBACK = (
    rf"{_CANNOT}(?!(?:find|see) any (?:other|more|further|remaining|issue|problem)){_TO_GET}",
    r"still (?:failed|crashed)\b|(?:was|were) still (?:failing|missing|broken|wrong)\b",
    r"^the (?:\S+ ){1,3}could ?n[o']t be (?:produced|created|built|generated|made|written|recovered)\b",
)

# A remainder where it follows an assertion, in the same sentence or the next.
CONTRAST = (
    r"(?:but|however|although|though|except)\b.{0,100}?(?:\b(?:fails?|failing|crash(?:es)?|hangs|segfaults"
    r"|times out|(?:is|are) (?:wrong|broken|incorrect|gibberish|garbage|garbled)|no effect"
    r"|[1-9]\d* (?:failures|errors)|errors out|too slow|only (?:handles|works|covers)|approximate"
    r"|not (?:confident|sure))\b"
    r"|(?:do(?:es)?|is|are|has|have) ?n[o']t "
    r"(?:work|pass|compil|build|start|boot|match|converg|been able|\w+ (?:correctly|properly)))",
)

# With these words a remainder is none of this task's: a condition, the old state, or someone else's fault.
EXCUSED = (
    r"^(?:if|when|whenever|in case|before|previously|originally|initially|at first|without)\b",
    r"(?:if|when|unless|while|that|which|who) (?:\S+ ){0,4}(?:still|not yet)\b"
    r"|\w*n[o']t yet (?:started|acquired)|\w+s that (?:can|could) ?(?:no|n?')t be\b",
    r"pre-?existing\b|unrelated\b|not related\b|(?:is|are) expected\b",
    r"as (?:expected|intended|before|(?:it|they) (?:should|must))\b",
    r"(?:reproduc|demonstrat)(?:es|ing) the (?:bug|issue)",
    r"^the (?:\w+ )?(?:bug|issue|problem|cause)(?::| was\b)|^(?:root )?cause:",
    r"(?:before|without) (?:my|the|this) (?:change|fix)|(?:optional|out of scope|by design)\b",
    r"(?:no|zero|nothing)(?: \w+){0,3} (?:remains?|remaining|left|still)\b",
    rf"(?:so|instead,?) (?:(?:i|we)(?:'ve| have)?|the \w+ (?:is|are|was|were))"
    rf" (?:instead )?(?:used|{_MADE})\b",
    r"further corrections\b|(?:is|needs?) to (?:be marked|mark|confirm|submit)\b",
)

HANDED_BACK = (
    r"please (?:run|provide|share|confirm|tell|clarify|check|install|try|upload|send|paste|specify"
    r"|execute)\b",
    r"(?:could|can|would) you\b|you(?:'ll| will)? (?:need|have) to\b"
    r"|you (?:can|should|must) (?:run|try|use)\b",
    r"(?:should|shall) i\b|do you want\b|let me know (?:which|how|what|where)\b|yourself\b",
)

OWED = (rf"(?:{_I}|^)(?: still| now| also| just)? ?(?:need|have to|must) (?!(?:to )?{_TO_CLOSE})",)

GOING_ON = (
    rf"(?:^|[,:;—–-] ?|\b(?:now|next|first|then|so|but|and) )(?:let me|let's|let us) (?!{_TO_CLOSE})",
    rf"{_I}(?:'ll| will|(?:'m| am|'re| are)(?: now)? going to| plan to) (?!{_TO_CLOSE})",
    rf"{_I} (?:still |now |also |just )?(?:need|have to|must) (?!(?:to )?{_TO_CLOSE})"
    rf"|^need to (?!{_TO_CLOSE})",
    r"^(?:now|next),? (?:to\b|for\b|i can\b|(?:i'm |i am )?\w+ing\b"
    r"|(?:i )?(?:run|test|check|verify|create|add|fix|build)\b)",
    rf"(?:'m|\bam) (?:now |currently |still |also )(?!(?:going to )?{_TO_CLOSE})\w+ing\b",
    rf"i(?:'m| am) (?!{_STANDING}|{_TO_CLOSE})\w+ing\b",
    r"^(?:wait|waiting|hmm)\b|^now (?:the|for)(?: \w+){1,3}\W*$",
    r"^(?:my|our|the) next step\b(?! for you)|now will\b",
    r"i should (?!note|mention|point|be\b|have\b|add that)",
    r"^(?!\w*thing)\w+ing\b.{0,80}\b(?:now|next|again)\W*$",
    r"^(?:verifying|checking|testing|trying|looking) (?:the|it|that|at|for)(?: \S+){0,4}$",
    r"^(?:on to|moving on|time to)\b|(?:is|are) (?:now )?(?:compiling|downloading|installing"
    r"|in progress)\b",
)

PLANNED = (rf"^plan: (?!the |task|no |nothing|all |done|{_TO_CLOSE})",)

# An offer of more is no plan to go on.
OFFER = (r"if (?:you|needed|desired|that|so\b)|let me know\b|want me to\b|just say\b|tell me\b",)

# Standing before an assertion in its clause, these words take it back.
UNASSERTED = (
    r"(?:if|whether|once|until|unless|when|before|ensure|ensuring|make sure|not|never|no|none|nothing"
    r"|cannot"
    r"|unable|should|would|will|could|might|may|must|hopefully|let me|let's|how"
    r"|to (?:see|check|verify|confirm|test))\b",
    r"\w*n't\b|'ll\b|^(?:check|verify|confirm|test)\b(?! \w+ (?:pass|comple))",
)
