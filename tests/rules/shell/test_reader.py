import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.shell import Join, Nest, parse
from rules.shell.masking import MAX_NESTING, MAX_TOKENS
from rules.shell.plain import plain_list


def names(text):
    return [command.name for command in parse(text).commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("# only a comment", []),
        ("a && b || c; d | e\nf & g", list("abcdefg")),
        ("echo 'a; b' \"c | d\" # e; f", ["echo"]),
        ("echo $(a | b) `c`", ["a", "b", "c", "echo"]),
        ("x=$(a) b", ["a", "b"]),
        ("diff <(a) <(b)", ["a", "b", "diff"]),
        ("for f in $(a); do b; done", ["a", "b"]),
        ("if a; then b; elif c; then d; else e; fi", list("abcde")),
        ("case $x in p|q) a;; *) b;; esac", ["a", "b"]),
        ("[ -f x ] && [[ $(a) ]]", ["[", "a", "[["]),
        ("sudo -u me env A=1 timeout -s KILL 5 nohup /bin/rm x", ["rm"]),
        ("ls | xargs -I {} -n 1 cat {}", ["ls", "cat"]),
        ("command -v git", ["command"]),
        ("env", ["env"]),
        ("time { a; b; }; echo `c` `d`", ["a", "b", "c", "d", "echo"]),
        ("bash -lc 'cd x && sh -c \"make\"'", ["cd", "make"]),
        ("bash run.sh -c x", ["bash"]),
        ("ls | sort | uniq\nrm old\na | b | c # note\nmv x y", ["ls", "sort", "uniq", "rm", *"abc", "mv"]),
        ("echo a\n\\ls", ["echo", "ls"]),
        ("echo {\U000f0000 \0", ["echo"]),
        ("echo $((1 << 2))\nls", ["echo", "ls"]),
        ("echo '<<EOF'\nls", ["echo", "ls"]),
        ("git commit -m \"$(cat <<'EOF'\nit's; rm x\nEOF\n)\"", ["cat", "git"]),
        ("ls\r\npwd\r\n", ["ls", "pwd"]),
    ],
)
def test_simple_commands(text, expected):
    assert names(text) == expected
    assert parse(text).valid


def test_words_lose_their_quotes_and_know_whether_they_are_literal():
    (command,) = parse("""x 'a b' "c\\"d" e\\ f g\\\nh $'i\\n' 漢 "$v" *.py ~/k '*' {a,b}""").commands
    assert command.args == ["a b", 'c"d', "e f", "gh", "i\n", "漢", "$v", "*.py", "~/k", "*", "{a,b}"]
    assert [word.text for word in command.words if not word.literal] == ["$v", "*.py", "~/k", "{a,b}"]


def test_a_heredoc_ends_only_at_its_delimiter():
    body = "  EOF\nEOFError\nrm x\n"
    script = parse(f"python3 - <<'EOF' 2>&1 | tail\n{body}EOF\nls")
    assert script.valid
    assert [(c.name, c.heredoc) for c in script.commands] == [("python3", body), ("tail", None), ("ls", None)]


def test_two_heredocs_on_a_line_and_stripped_tabs():
    first, second = parse("a <<A && b <<-B\n1\nA\n\t2\n\tB\n").commands
    assert (first.heredoc, second.heredoc) == ("1\n", "2\n")


def test_a_redirect_belongs_to_the_last_command_and_keeps_the_words_after_it():
    first, second = parse("a && b > out more 2>&1 2>/dev/null").commands
    assert not first.redirects
    assert second.args == ["more"]
    assert [word.text for word in second.outputs] == ["out"]


def test_a_blocks_redirect_stands_as_a_command():
    assert [[word.text for word in c.outputs] for c in parse("{ a; b; } > f").commands] == [[], [], ["f"]]


def test_joins_guards_and_background():
    a, b, c, d, e, f, g = parse("a | b || c; if d; then e; fi; f && g &").commands
    assert (a.after, b.before, b.after, c.before) == (Join.PIPE, Join.PIPE, Join.OR, Join.OR)
    assert [x.name for x in (a, b, c, d, e, f, g) if x.guarded] == ["a", "b", "d"]
    assert [x.name for x in (a, b, c, d, e, f, g) if x.background] == ["f", "g"]
    assert e.within == {Nest.BRANCH}


def test_a_command_is_parsed_once():
    assert parse("a | b") is parse("a | b")


@pytest.mark.parametrize("text", ["echo 'open", "if a; then", "a )"])
def test_broken_text_is_marked(text):
    assert not parse(text).valid


@pytest.mark.parametrize("unit", ["a|", "$(", "(", "a;", "a=( ", "if a; then "])
def test_past_a_limit_only_the_start_is_read(unit):
    script = parse(unit * MAX_TOKENS + "a")
    assert not script.valid
    assert len(script.commands) <= MAX_TOKENS


def test_strings_and_heredocs_do_not_count_towards_the_limits():
    text = "(|" * MAX_NESTING
    script = parse(f"echo '{text}' \"{text}\" > a; cat > b <<EOF\n{text}\nEOF\n")
    assert script.valid
    assert script.commands[0].args == [text, text]


PIECES = [*"abc \n\t'\"`\\$(){}[]<>|&;#!*=~-2", "<<", "<<-", "EOF", "$(", "if ", "then ", "fi", "for ", "do "]
PIECES += ["done", "case ", "bash -c ", "sudo ", "é", "\U000f0000", "\0", "\ud800", "\r"]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text())
def test_any_text_is_read_and_nothing_is_invented(text):
    for command in parse(text).commands:
        assert "-c" in text or all(word.raw in text for word in command.words)


WORDS = st.lists(
    st.sampled_from(["a", "b=1", " ", "'x y'", '"p\\"q"', "-r", "*", "é", "./", "{}"]), max_size=6
)
OUTPUTS = st.lists(st.sampled_from([" > f", " >>'g h'", " 2>&1", " 2>/dev/null", " >&2"]), max_size=2)
JOINS = st.sampled_from([" && ", "&&", " ||\n ", " | ", "; ", "\n", "\n\n"])


@given(st.lists(st.tuples(WORDS, OUTPUTS, JOINS), min_size=1, max_size=4))
def test_the_quick_way_reads_a_list_as_the_grammar_does(items):
    text = "".join(f"run {''.join(words + outputs)}{join}" for words, outputs, join in items) + "end"
    assert plain_list(text)
    assert parse(text).commands == parse(text + " # A comment needs the grammar.").commands


OPENERS = st.sampled_from([" <<E", " << 'E'", ' <<"E"'])
LINES = st.lists(st.sampled_from(["", "E ", " E", "it's", "$(x) `y`", "a \\", "<<E", "EE", "é"]), max_size=4)
ENDS = st.sampled_from(["", "E", "E\n", "E\n\n end > f\n", "E\ncat <<F\nE\nF\n"])


@given(OUTPUTS, OPENERS, OUTPUTS, LINES, ENDS)
def test_the_quick_way_reads_a_heredoc_as_the_grammar_does(before, opener, after, lines, end):
    text = "\n".join([f"cd d && run{''.join([*before, opener, *after])}", *lines, end])
    assert plain_list(text)
    assert parse(text).commands == parse("# A comment needs the grammar.\n" + text).commands
