"""What an image's login shell sets up, as SWE-bench's activate their Python in ~/.bashrc."""

import shlex

_FUNCTION_BYTES = 32_000
_SHELLS_OWN = {"_", "PWD", "OLDPWD", "SHLVL", "PS1", "HISTFILE"}
_SYSTEM_PATH = {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

_VARIABLES = r"""for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done; printf '\0'"""
# Where there is no profile to read ~/.bashrc, a terminal's shell would still read it.
_INSIDE = f"""\
[[ -e ~/.bash_profile || -e ~/.bash_login || -e ~/.profile || ! -e ~/.bashrc ]] || . ~/.bashrc
set +euC; unset HISTFILE IFS
{{ {_VARIABLES}; declare -f; }} > "$0"
"""
# Interactive, because most start-up files return at once otherwise.
PROBE = f"""\
{_VARIABLES}
out=$(mktemp) && timeout -s KILL 30 bash -lic {shlex.quote(_INSIDE)} "$out" </dev/null &>/dev/null
cat "$out"; rm "$out"
"""


def setup_script(probed: bytes) -> str:
    """From what PROBE printed, a script that does to a plain shell what logging in did."""
    parts = probed.decode(errors="replace").split("\0\0")
    if len(parts) != 3:
        return ""
    plain, logged_in, functions = _variables(parts[0]), _variables(parts[1]), parts[2]
    logged_in["PATH"] = _merged_path(plain.get("PATH", ""), logged_in.get("PATH", ""))
    lines = [f"unset {name}" for name in plain if name not in logged_in]
    # Every command's own setup comes by way of BASH_ENV, which is then unset.
    plain.pop("BASH_ENV", None)
    lines += [
        f"export {name}={shlex.quote(value)}" for name, value in logged_in.items() if plain.get(name) != value
    ]
    if 0 < len(functions) <= _FUNCTION_BYTES:
        lines += ["shopt -s extglob", functions, "shopt -u extglob"]
    return "\n".join(lines)


def _variables(text: str) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in text.split("\0"))
    return {name: value for name, _, value in pairs if name.isidentifier() and name not in _SHELLS_OWN}


def _merged_path(plain: str, logged_in: str) -> str:
    """Debian's and Alpine's /etc/profile reset PATH, which would lose what the Dockerfile put there."""
    folders = logged_in.split(":")
    system = next((n for n, folder in enumerate(folders) if folder in _SYSTEM_PATH), len(folders))
    folders[system:system] = [folder for folder in plain.split(":") if folder not in folders]
    return ":".join(filter(None, folders))
