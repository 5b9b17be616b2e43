"""Files that a reader never sees half of."""

import json
from pathlib import Path
from uuid import uuid4


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A sandbox can write in some of these folders. A new, unguessable name cannot be a link that it planted.
    draft = path.with_name(f".{uuid4().hex}.part")
    with draft.open("x") as file:
        file.write(json.dumps(value, indent=1) + "\n")
    draft.replace(path)
