"""Random shell commands over a few paths, so that they often collide and sometimes fail."""

import shlex

FILES = ["a.txt", "b.txt", "c.py", "d/a.txt", "d/e/b.txt", "old.txt", "kept/old.txt", "plain", "my file.txt"]
FOLDERS = ["d", "d/e", "kept", "new", "plain"]
TEXTS = [
    "one",
    "two words",
    "a\tb",
    "100%",
    "back\\slash",
    "$HOME",
    "it's",
    "é漢",
    "",
    "a.c",
    "x\ny",
    "-n",
    "*",
]
LINES = [
    "plain",
    "  EOF",
    "EOFError",
    "\tindented",
    "$x `echo hi`",
    "a \\$b \\\\ \\n",
    'it\'s "so"',
    "cut\\",
    "",
]
SED = ["s/one/1/", "s/o/0/g", "1d", "2,3d", "s|a.c|x|", "s/^/#/", "1s/w//", "s/e/&&/"]
PROGRAMS = [
    "python3 -c 'print(1)'",
    """python3 -c "open('a.txt', 'w').write('program')" """,
    """python3 -c "import os; os.system('echo hidden >> b' + '.txt')" """,
    "sh ./meddle.sh",
    "ls",
    "grep -q one a.txt",
    "[ -f b.txt ]",
    "false",
    "true",
    "find . -name b.txt -delete",
    "echo a.txt | xargs rm",
    "sort -o a.txt a.txt",
    """awk 'BEGIN { print 1 > "b.txt" }'""",
    "truncate -s 2 a.txt",
    "exit 0",
    "set -e",
]


def command(random):
    """One call's text."""
    parts = [_compound(random)]
    while random.random() < 0.4:
        separator = random.choice([" && ", " && ", "; ", "\n", " || "])
        parts += ["" if parts[-1].endswith("\n") else separator, _compound(random)]
    return "".join(parts)


def _compound(random):
    roll, inner = random.random(), _simple(random)
    if roll < 0.12:
        delimiter = random.choice(["'EOF'", "'EOF'", '"EOF"', "EOF", "-EOF", "\\EOF"])
        body = "".join(line + "\n" for line in random.sample(LINES, random.randrange(4))) + "last\n"
        head = random.choice(
            ["cat > {f} <<{d}", "cat <<{d} >> {f}", "tee {f} <<{d}", "cat <<{d} | tee -a {f}"]
        )
        return head.format(f=_path(random, FILES), d=delimiter) + f"\n{body}EOF\n"
    if roll < 0.75:
        return inner
    return random.choice(
        [
            f"({inner})",
            f"(cd {_path(random, FOLDERS)} && {inner})",
            f"cd {_path(random, FOLDERS)}; {inner}",
            f"cd /app && {inner}",
            f"{{ {inner}; {_simple(random)}; }} > {_path(random, FILES)}",
            f"{inner} 2>/dev/null",
            f"{inner} 2>&1 | cat",
            f"if {_simple(random)}; then {inner}; fi",
            f"for i in 1 2; do {inner}; done",
            f"bash -c {shlex.quote(inner)}",
            f"sh -c {shlex.quote(inner)}",
            f"echo $({inner})",
            f'F={_path(random, FILES)}; echo "in $F" > "$F"',
            f"! {inner}",
            f"f() {{ {inner}; }}",
        ]
    )


def _simple(random):
    file, other, folder = _path(random, FILES), _path(random, FILES), _path(random, FOLDERS)
    text, either = shlex.quote(random.choice(TEXTS)), _path(random, FILES + FOLDERS)
    common = [
        f"echo {text} > {file}",
        f"echo {text} > {file}",
        f"echo {text} >> {file}",
        f"printf '%s\\n' {text} one > {file}",
        f"mkdir -p {folder}",
        f"cp {file} {other}",
        f"mv {file} {other}",
        f"rm {file}",
        f"rm -f {file}",
        f"touch {file}",
        f"sed -i {shlex.quote(random.choice(SED))} {file}",
        random.choice(PROGRAMS),
    ]
    rare = [
        f"echo -n {text} > {file}",
        f"echo -e {text} >> {file}",
        f"printf {text} > {file}",
        f"echo {text} | tee {file} {other}",
        f"cat {file} {other} > {_path(random, FILES)}",
        f"cat {file} >> {other}",
        f"cat < {file} | tee {other} > /dev/null",
        f"cat <<< {text} > {file}",
        f"> {file}",
        f"ls > {file}",
        f"echo {text} 2> {file}",
        f"echo {text} > {file} >&2",
        f"mkdir {folder}",
        f"rmdir {folder}",
        f"rm -rf {either}",
        f"rm {file} {other}",
        "rm -f *.txt",
        f"cp *.txt {folder}",
        f"cp {file} {folder}",
        f"cp {file} {other} {folder}/",
        f"cp -r {folder} {either}",
        f"cp -r {folder}/. {either}",
        f"cp -n {file} {other}",
        f"mv {either} {folder}",
        f"mv {folder} {either}/",
        f"ln {random.choice(['-s', '-sf', ''])} {either} {other}",
    ]
    return random.choice(common if random.random() < 0.7 else rare)


def _path(random, paths):
    return shlex.quote(random.choice(["", "", "", "", "./", "/app/", "/app/"]) + random.choice(paths))
