"""Which words mean which action. A program that is listed nowhere executes."""

from store.records import Action


def _classes(**words: str) -> dict[str, Action]:
    return {word: Action(action) for action, listed in words.items() for word in listed.split()}


PROGRAMS = _classes(
    other="""
        cd pushd popd echo printf export unset set shopt source . sleep wait true false : clear reset stty
        exit logout return break continue shift local declare typeset readonly read alias unalias trap
        umask ulimit hash deactivate eval exec time let seq yes basename dirname expr xargs sync submit
        do done then else elif fi esac { }
    """,
    discover="""
        ls ll la dir tree find fd fdfind locate grep egrep fgrep zgrep rg ag ack pwd which whereis type
        command compgen stat file du df realpath readlink test [ [[ ps pgrep pidof pstree top htop jobs lsof
        fuser ss netstat ifconfig env printenv whoami id groups who w getent hostname uname arch nproc free
        uptime date locale lscpu lsblk lsmod lspci lsusb lsb_release lsattr getfacl findmnt nvidia-smi ldd
        getconf mountpoint namei tty fc-list apt-cache dpkg-query pkg-config history man help whatis
        apropos zipinfo find_file search_dir search_file
    """,
    read="""
        cat tac bat zcat bzcat xzcat head tail less more diff sdiff cmp comm wc nl xxd od hexdump hd strings
        sed awk gawk mawk jq yq sort uniq cut tr paste join column fold fmt rev expand base64 iconv shuf
        md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum md5
        objdump readelf nm journalctl dmesg open goto scroll_up scroll_down
    """,
    write="""
        mkdir rmdir mktemp mkfifo touch cp mv rm unlink shred ln install rsync rename chmod chown chgrp
        chattr setfacl tee sponge truncate dd split patch apply_patch applypatch dos2unix unix2dos
        tar unzip zip gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd 7z 7za unrar
        vi vim nano ed create edit insert str_replace_editor
    """,
)

_PACKAGES = _classes(discover="list ls show freeze info search view policy outdated index")
SUBCOMMANDS = {
    "git": _classes(
        discover="""
            status log branch reflog grep ls-files ls-tree ls-remote rev-parse rev-list describe remote tag
            shortlog show-ref for-each-ref merge-base check-ignore count-objects fsck config version help
        """,
        read="show diff blame annotate cat-file diff-tree range-diff",
        write="""
            add commit checkout switch restore merge rebase reset revert apply am cherry-pick stash rm mv
            clean init pull update-ref update-index worktree filter-branch filter-repo gc prune
        """,
    ),
    "docker": _classes(discover="ps images info inspect version", read="logs"),
    "kubectl": _classes(discover="get describe version", read="logs"),
    "systemctl": _classes(discover="status is-active is-enabled list-units list-unit-files"),
    "go": _classes(discover="version env list"),
    "ip": _classes(discover="a addr address link route"),
    "tmux": _classes(discover="ls list-sessions"),
    "str_replace_editor": _classes(read="view"),
    "conda": _PACKAGES | _classes(other="activate deactivate"),
} | dict.fromkeys(
    [
        "pip",
        "uv",
        "apt",
        "apk",
        "yum",
        "dnf",
        "brew",
        "npm",
        "pnpm",
        "yarn",
        "gem",
        "opam",
        "poetry",
        "mamba",
    ],
    _PACKAGES,
)

# Options with which a program only lists what there is.
LISTING_OPTIONS = {
    name: frozenset(options.split())
    for name, options in {
        "dpkg": "-l -L -s -S --list --listfiles --status --search --get-selections --print-architecture",
        "rpm": "-q -qa -ql -qi -qf",
        "ldconfig": "-p",
        "crontab": "-l",
        "unzip": "-l -v -Z -t",
        "gzip": "-l -t",
        "7z": "l",
        "service": "status --status-all",
    }.items()
}
ASKING_OPTIONS = frozenset({"--version", "-version", "-V", "--help", "-help", "-h"})
SHORT_VERSION = frozenset({"node", "npm", "gcc", "g++", "clang", "ruby", "perl", "php", "nginx", "lua"})
"""For these `-v` asks for the version; for most programs it means verbose."""

GAME_VERBS = _classes(
    discover="go look inventory",
    read="examine open",
    write="take move put close",
    execute="heat cool clean slice use",
)
