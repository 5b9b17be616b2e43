"""From tree-sitter's syntax tree to a Script."""

import re
from functools import lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from rules.shell.flattening import flatten
from rules.shell.masking import MAX_NESTING, MAX_TOKENS, mask
from rules.shell.plain import plain_command, plain_list
from rules.shell.script import Block, Command, Join, Nest, Redirect, Script
from rules.shell.words import read_word
from rules.shell.wrappers import SHELLS, inline_script, unwrap

MAX_DEPTH = 30
_REPAIRS = 4

_PARSER = Parser(Language(tree_sitter_bash.language()))
_JOINS = {join.value: join for join in Join} | {"|&": Join.PIPE}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_NESTS = {
    "compound_statement": Nest.GROUP,
    "subshell": Nest.SUBSHELL,
    "if_statement": Nest.BRANCH,
    "elif_clause": Nest.BRANCH,
    "else_clause": Nest.BRANCH,
    "case_statement": Nest.BRANCH,
    "case_item": Nest.BRANCH,
    "for_statement": Nest.LOOP,
    "c_style_for_statement": Nest.LOOP,
    "while_statement": Nest.LOOP,
    "function_definition": Nest.FUNCTION,
} | dict.fromkeys(_SUBSTITUTIONS, Nest.SUBSTITUTION)
_RESERVED = {"do", "done", "then", "else", "elif", "fi", "esac", "{", "}"}
_LINE_END = re.compile(rb"(?<!\\)\n")
_SUBSTITUTES = re.compile(rb"[$<>]\(|`")


@lru_cache(maxsize=16_384)
def parse(command: str) -> Script:
    """Read any text as far as it is shell."""
    plain = plain_list(command) if len(command) <= MAX_TOKENS else None
    if plain and len(plain) <= MAX_NESTING:
        for each in plain:
            unwrap(each)
        if all(each.name not in SHELLS and each.name not in _RESERVED for each in plain):
            return Script([*plain], flatten([*plain]) if len(plain) > 1 else plain, True)
    body, valid = _read(command, 0)
    return Script(body, flatten(body), valid)


def _read(source: str, depth: int) -> tuple[list[Command | Block], bool]:
    code, heredocs, whole = mask(source)
    for _ in range(_REPAIRS):
        root = _PARSER.parse(bytes(code)).root_node
        reader = _Reader(source, code, heredocs)
        body = reader.statements(root.children, depth)
        if not reader.swallowed:
            break
        for offset in reader.swallowed:
            code[offset] = ord(";")
    valid = whole and reader.valid and not root.has_error and not reader.swallowed
    for block, text, level in reader.inline:
        block.body, readable = _read(text, level)
        valid = valid and readable
    return body, valid


class _Reader:
    def __init__(self, source: str, code: bytearray, heredocs: dict[int, Redirect]) -> None:
        self.source, self.code, self.heredocs = source, code, heredocs
        self.valid = True
        self.swallowed: list[int] = []
        """Where the grammar ran on into the next line, as it does after some pipelines."""
        self.inline: list[tuple[Block, str, int]] = []
        """The text of each `bash -c`, to be read afterwards, and its depth."""

    def statements(self, nodes: list[Node], depth: int) -> list[Command | Block]:
        """A run of commands and operators, however the grammar nests its lists, pipelines and redirects."""
        if depth > MAX_DEPTH:
            self.valid = False
            return []
        items: list[Command | Block] = []
        join, negated = Join.NEXT, False
        stack: list[tuple[Node, list[Node]]] = [(node, []) for node in reversed(nodes)]
        while stack:
            node, redirects = stack.pop()
            kind = node.type
            if kind in _SIMPLE:
                plain = None if redirects else plain_command(self.source[node.start_byte : node.end_byte])
                item = self.command(plain or self.parts(node.children + redirects, depth), depth)
            elif kind in _JOINS:
                if items:
                    join = items[-1].after = _JOINS[kind]
                continue
            elif kind in ("variable_assignment", "file_redirect"):
                item = self.command(self.parts([node, *redirects], depth), depth)
            elif kind == "test_command":
                item = self.test(node, redirects, depth)
            elif kind in _NESTS:
                item = self.block(node, redirects, depth)
            else:
                negated = negated or kind == "negated_command"
                children = node.children
                if kind == "redirected_statement":
                    stack.append((children[0], children[1:] + redirects))
                elif children:
                    stack.append((children.pop(), redirects))
                    stack += [(child, []) for child in reversed(children)]
                continue
            item.before, item.negated = join, negated
            join, negated = Join.NEXT, False
            items.append(item)
        return items

    def block(self, node: Node, redirects: list[Node], depth: int) -> Block:
        block, children = Block(_NESTS[node.type]), node.children
        kinds = [child.type for child in children]
        if kinds[0] in ("if", "elif", "while", "until"):
            end = next((n for n, kind in enumerate(kinds) if kind in ("then", "do_group")), len(kinds))
            block.body.append(Block(Nest.CONDITION, self.statements(children[1:end], depth + 1)))
            children = children[end:]
        block.body += self.statements(children, depth + 1)
        if name := node.child_by_field_name("name") or node.child_by_field_name("variable"):
            block.name = self.source[name.start_byte : name.end_byte]
        if redirects:
            block.redirects = self.parts(redirects, depth).redirects
        return block

    def test(self, node: Node, redirects: list[Node], depth: int) -> Command:
        command = self.parts(redirects, depth)
        command.text = self.source[node.start_byte : node.end_byte]
        command.words = [read_word(raw) for raw in command.text.split()]
        command.name = node.children[0].type
        command.substitutions += self.substitutions(node, depth)
        return command

    def command(self, command: Command, depth: int) -> Command | Block:
        """Look behind its assignments and wrappers."""
        unwrap(command)
        if command.name in _RESERVED:
            self.valid = False
        if script := inline_script(command.name, command.words):
            block = Block(Nest.SUBSHELL, redirects=command.redirects, opener=command)
            self.inline.append((block, script.text, depth + 1))
            return block
        return command

    def parts(self, nodes: list[Node], depth: int) -> Command:
        """Words and redirects are cut from the source by offset, since the grammar splits some words."""
        command, source = Command(), self.source
        spans: list[tuple[int, int, str]] = []
        for outer in nodes:
            redirect = outer.type == "file_redirect"
            for node in outer.children if redirect else (outer,):
                start, end, kind = node.start_byte, node.end_byte, node.type
                if start == end or kind == "comment":
                    continue
                if kind == "subshell":
                    command.substitutions.append(self.block(node, [], depth))
                    continue
                if kind != "word" and kind != "raw_string":
                    command.substitutions += self.substitutions(node, depth)
                operator = kind if redirect and kind[0] in "<>&" else ""
                if spans:
                    gap = source[spans[-1][1] : start]
                    if gap in ("", "\\\n") and not operator and not spans[-1][2]:
                        start = spans.pop()[0]
                    elif "\n" in gap and _LINE_END.search(self.code, spans[-1][1], start):
                        self.swallowed.append(spans[-1][1])
                spans.append((start, end, operator))
        if spans:
            command.text = source[spans[0][0] : spans[-1][1]]
        self.sort(spans, command)
        return command

    def sort(self, spans: list[tuple[int, int, str]], command: Command) -> None:
        """Tell the words from the redirects' descriptors and targets."""
        operator, descriptor, opened = "", "", 0
        for n, (start, end, kind) in enumerate(spans):
            raw = self.source[start:end]
            if kind.endswith("-"):
                command.redirects.append(Redirect(kind[:-1], descriptor, read_word("-")))
                descriptor = ""
            elif kind:
                operator, opened = "<<<" if self.source.startswith("<<<", start) else kind, start
            elif operator:
                redirect = self.heredocs.get(opened) or Redirect(operator, "", read_word(raw))
                redirect.descriptor = descriptor
                command.redirects.append(redirect)
                operator = descriptor = ""
            elif raw.isdigit() and n + 1 < len(spans) and spans[n + 1][0] == end:
                descriptor = raw
            else:
                command.words.append(read_word(raw))

    def substitutions(self, node: Node, depth: int) -> list[Block]:
        blocks, stack = [], [node]
        while stack:
            node = stack.pop()
            if node.type in _SUBSTITUTIONS:
                blocks.append(self.block(node, [], depth))
            elif _SUBSTITUTES.search(self.code, node.start_byte, node.end_byte):
                stack += reversed(node.children)
        return blocks
