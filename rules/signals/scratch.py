"""Files that are no part of the work: the agent's own tests and helpers, and what programs leave behind."""

import re

_SCRATCH = re.compile(
    r"(?i)(?:^|[/_.-])(?:te?mp|tests?|debug|repro\w*|scratch|check|verif\w*|demo|backup)(?:[/_.\d-]|$)"
    r"|(?:^|/)(?:inspect|explore|bench(?:mark)?)[_\d-]|(?:^|/)(?:build|\.?venv|[._]\w*cache_*)(?:/|$)"
    r"|\.(?:bak|orig|log|o|pyc|pid|aux|diff|patch)$|(?:^|/)a\.out$"
)


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))
