"""The names that harnesses give to a call's arguments. Only this package knows them."""

from store.records import Call

PATH_KEYS = (
    "file_path", "path", "filePath", "absolute_path", "target_file", "filename", "file_name", "filepath",
    "file", "notebook_path", "dir_path", "directory", "TargetFile", "AbsolutePath",
)  # fmt: skip
CONTENT_KEYS = ("content", "file_text", "contents", "text", "file_content", "fileText", "CodeContent")
OLD_KEYS = (
    "old_string", "old_str", "old", "oldString", "old_text", "oldText", "old_content", "search", "before",
    "TargetContent",
)  # fmt: skip
NEW_KEYS = (
    "new_string", "new_str", "new", "newString", "new_text", "newText", "new_content", "replace", "after",
    "ReplacementContent",
)  # fmt: skip
PATCH_KEYS = ("patch", "input", "patchText", "diff", "value")
TYPED_KEYS = ("chars", "input", "keys", "text", "data")
FOLDER_KEYS = (
    "workdir",
    "cwd",
    "working_dir",
    "working_directory",
    "workingDirectory",
    "dir_path",
    "directory",
)


def key_of(call: Call, keys: tuple[str, ...]) -> str | None:
    """The first of these arguments that holds text."""
    for key in keys:
        if isinstance(call.arguments.get(key), str):
            return key
    return None


def text_of(call: Call, keys: tuple[str, ...]) -> str | None:
    return None if (key := key_of(call, keys)) is None else call.arguments[key]


def path_of(call: Call) -> str | None:
    return text_of(call, PATH_KEYS)


def main_keys(call: Call) -> tuple[str | None, str | None, str | None]:
    """Which arguments hold the path, the old text and the new, for one who shows them apart from the rest."""
    return key_of(call, PATH_KEYS), key_of(call, OLD_KEYS), key_of(call, NEW_KEYS)
