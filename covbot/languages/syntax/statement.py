"""Reading one statement: its words, lines, conditions and closures, and the bodies that hold other statements."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from tree_sitter import Node

from covbot.languages.outline import (
    CLOSE,
    HOLE,
    OPEN,
    Block,
    Condition,
    Decision,
    FunctionSpan,
    Name,
    Text,
    Word,
    shared_name,
)
from covbot.languages.syntax.grammar import CLAUSES, Grammar, NodeType, Role, node_types
from covbot.languages.syntax.scan import (
    PUNCTUATION,
    Scan,
    Source,
    joined_strings,
    last_line,
    lines_of,
    place_of,
    tokens_of,
)

_CLOSERS = frozenset(")]}>")
_ACCESS: Set[Word] = frozenset({".", "?.", "->", "?->", "::", "&."})
_DECISIONS: dict[Role | None, Decision] = {"if": "if", "else-if": "if", "unless": "unless", "loop": "loop"}
_DECISIONS |= {"switch": "switch", "case": "case", "catch": "catch", "else": "else"}
_HEADERS = frozenset({*_DECISIONS, "function", "closure", "class", "plain", "finally"})
_NOT_IN_A_NAME = re.compile(r"<.*|\s+|^(?:this|module\.exports|exports)\.", re.S)
_LONGEST_NAME = 100


class Body(NamedTuple):
    """Statements that stand inside the one that was read."""

    nodes: Sequence[Node]
    block: Block
    scope: str
    role: Role | None = None  # of a clause or a case
    keyword: Node | None = None  # an `else` that has no node around it and its statements


class _Header(NamedTuple):
    """The innermost construct that a body can belong to."""

    node: Node
    role: Role
    scope: str


class File:
    """A syntax tree. Each of its statements is read once, however often the file is outlined."""

    def __init__(self, grammar: Grammar, source: bytes, root: Node) -> None:
        self.grammar, self.source, self.root = grammar, Source(source), root
        self.types = node_types(grammar)
        self._scans: dict[Node, StatementScan] = {}

    def scan(self, node: Node, role: Role | None, scope: str, of_if: str = "") -> "StatementScan":
        """`of_if` is the header of the `if` that a clause belongs to."""
        scan = self._scans.get(node)
        if scan is None:
            scan = self._scans[node] = StatementScan(self, node, role, scope, of_if)
        return scan


class StatementScan(Scan):
    def __init__(self, file: File, node: Node, role: Role | None, scope: str, of_if: str) -> None:
        super().__init__(file.source, file.grammar.comments, node)
        self.grammar, self._types = file.grammar, file.types
        self._root, self._scope, self._of_if = node, scope, of_if
        self.conditions: list[Condition] = []
        self.functions: list[FunctionSpan] = []
        self.bodies: list[Body] = []
        self.broken = False  # the parser found an error in its own code
        self.is_function = False  # it is a function's definition, or only gives a closure a name
        # Up to here, no token can tell anything new about the statement's lines.
        self._solid_to = node.end_byte if self._is_one_line else 0
        if role == "else-if":
            self.words.append("else")
        self.visit(node)
        self._catch_up(node.end_byte)

    def visit_elsewhere(self, node: Node) -> None:
        if self._is_one_line:
            self._is_one_line, self._lines = False, {self._first: True}
        resume, self._read_to = self._read_to, node.start_byte
        self._solid_to = 0
        self._string(node)
        self._read_to, self._solid_to = resume, 0

    def visit_as(self, node: Node, role: Role) -> None:
        self._compound(node, role)

    def visit_modified(self, body: Node, keyword: Node, condition: Node, decision: Decision) -> None:
        self.skip(body)
        self.visit(keyword)
        self.visit(condition)
        self.words.append(HOLE)
        code, first = self.source.quote(keyword.start_byte, condition.end_byte), keyword.start_point[0] + 1
        block = Block(decision, code, last_line(condition), lines_of([body]))
        self.bodies.append(Body([body], block, self._scope))
        self.conditions.append(Condition(decision, first, block.header_end, code, block.lines))

    def visit(self, node: Node, header: _Header | None = None) -> None:
        facts = self._types[node.kind_id]
        if facts.rewrite and facts.rewrite(self, node):
            return
        grammar, kind = self.grammar, facts.name
        if facts.is_ordinary and node.child_count:
            self._children(node, facts, header)
        elif kind in grammar.respellings:
            self.add(node, grammar.respellings[kind](self.text(node)))
        elif kind in grammar.variables:
            is_member = self.words and self.words[-1] in _ACCESS
            self.add(node, self.name(node, "member" if is_member else "variable"))
        elif kind in grammar.members:
            self.add(node, self.name(node, "member"))
        elif kind in grammar.erased:
            self.erase(node)
        elif kind in grammar.comments:
            self.skip(node)
        elif kind in grammar.annotations:
            self.skip(node)
            self.annotations += acting_words(self.text(node), grammar)
        elif kind in grammar.strings and node.is_named:
            self._string(node)
        elif node.is_error or (node.is_missing and kind != ";"):
            self.broken = True
            self.add(node, Text(self.text(node)))
        elif kind in grammar.blocks and node.is_named:
            self._add_body([node], header)
        elif node.child_count:
            self.visit_children(node, header)
        elif word := self.text(node):
            self.add(node, word)
        else:
            self.skip(node)

    def visit_children(self, node: Node, header: _Header | None = None) -> None:
        facts = self._types[node.kind_id]
        grammar, kind, words = self.grammar, facts.name, self.words
        role = grammar.roles.get(kind)
        if kind in grammar.definitions:
            self.defines += self._bound(node, grammar.definitions)
        if kind in grammar.parameters:
            self.parameters += self._bound(node, grammar.parameters)
        if role in _HEADERS and role:
            self._compound(node, role)
            return
        if kind in grammar.parentheses and self._in_needless_parentheses(node):
            return
        start = len(words)
        self._children(node, facts, header)
        if kind in grammar.labelled:
            match words[start : start + 2]:
                case [Name("variable", label), ":" | "="]:
                    words[start] = Name("label", label)
        if role:
            self._note_condition(node, role)

    # Words

    def _children(self, node: Node, facts: NodeType, header: _Header | None) -> None:
        """Most of a large change's time goes here, so the commonest child, a plain token, is read without a call."""
        text, types, words = self._text, self._types, self.words
        children, opening = node.children, len(words)
        is_group = facts.groups and not (len(children) == 3 and self._continues_chain(node, children[1]))
        if is_group:
            words.append(OPEN)
        for index, child in enumerate(children):
            facts = types[child.kind_id]
            count = child.child_count
            if count > 1 and facts.is_ordinary and not facts.rewrite:
                self._children(child, facts, header)
                continue
            if count:
                self._child(node, children, index, facts, header)
                continue
            start, stop = child.byte_range
            word = facts.words[text[start:stop]]
            if word is None or (word == "," and _is_trailing(children, index, self.comments)):
                self._child(node, children, index, facts, header)
                continue
            if start != self._read_to and not text[self._read_to : start].isspace():
                self._catch_up(start)
            self._read_to = stop
            if type(word) is Name and words and type(words[-1]) is str and words[-1] in _ACCESS:
                word = shared_name("member", word.text)
            words.append(word)
            if start >= self._solid_to:
                self._note_line(child, word)
        if is_group:
            words.append(CLOSE)
            if type(words[-2]) is Text and words[-3] == self.grammar.concatenation:
                self._join_strings(opening, children[0])

    def _child(self, node: Node, children: Sequence[Node], index: int, facts: NodeType, header: _Header | None) -> None:
        child, words = children[index], self.words
        if facts.is_clause:
            self._add_clause(child, self.grammar.roles[facts.name], header)
        elif facts.name == "," and _is_trailing(children, index, self.comments):
            self.skip(child)
        else:
            self.visit(child, header)
            if words and type(words[-1]) is str and words[-1] in self.grammar.short_circuits:
                self._note_operator(node, child)

    def _note_line(self, token: Node, word: Word) -> None:
        line = token.start_point[0] + 1
        if word in PUNCTUATION:
            self._lines.setdefault(line, False)
        else:
            self._lines[line] = True
            self._solid_to = self._text.find("\n", token.end_byte)

    def _string(self, node: Node) -> None:
        grammar = self.grammar
        position, start, text = node.start_byte, len(self.words), self.text(node)
        for part in _interpolations(node, grammar) if grammar.interpolations else ():
            self.add_text(position, part.start_byte)
            self.visit(part)
            position = part.end_byte
        is_one_line = "\n" not in text
        if position == node.start_byte and grammar.requote and is_one_line:
            self.add_text(position, node.end_byte, grammar.requote(text))
        else:
            self.add_text(position, node.end_byte)
        if grammar.margin and not is_one_line and (margin := grammar.margin(self, node)):
            for index, word in enumerate(self.words[start:], start):
                if isinstance(word, Text):
                    self.words[index] = Text(re.sub(rf"\n[ \t]{{1,{margin}}}", "\n", word.text))

    def _join_strings(self, start: int, left: Node) -> None:
        """`"a" + "b"` is `"ab"`, and `x + "a" + "b"` is `x + "ab"`."""
        words, operator = self.words, self.grammar.concatenation
        is_chain = words[-4] == CLOSE and words[-6:-5] == [operator] and left.type not in self.grammar.parentheses
        index = -5 if is_chain else -4
        if (is_chain or len(words) - start == 5) and (joined := joined_strings(words[index], words[-2])):
            words[start:] = [*words[start + 1 : index], joined, *[CLOSE] * is_chain]

    def _in_needless_parentheses(self, node: Node) -> bool:
        """Reads the inside alone, unless the parentheses end an optional chain: `(a?.b).c` is not `a?.b.c`."""
        inside = self.parts(node)
        if len(inside) != 1 or ("binary" not in inside[0].type and "?." in self.text(inside[0])[:200]):
            return False
        for child in node.children:
            self.visit(child)
            if child.type in ("(", ")"):
                self.words.pop()
        return True

    def _continues_chain(self, node: Node, operator: Node) -> bool:
        """`a && (b && c)` is `a && b && c`."""
        if operator.type not in ("&&", "||"):
            return False
        parent = node.parent
        while parent and parent.type in self.grammar.parentheses:
            parent = parent.parent
        outer = parent.child(1) if parent and parent.child_count == 3 else None
        return outer is not None and outer.type == operator.type

    def _bound(self, node: Node, places: Mapping[str, str], nested: bool = False) -> Iterator[str]:
        """The names that a node introduces. In a nested pattern, a capital marks a constant and not a new name."""
        grammar, where = self.grammar, places[node.type]
        children = node.named_children if where in "*0" else node.children_by_field_name(where)
        for child in children[:1] if where == "0" else children:
            if child.type in grammar.variables or child.type in grammar.members:
                name = self.spelling(child)
                if not (nested and name[:1].isupper()):
                    yield name
            elif child.type in grammar.patterns:
                yield from self._bound(child, grammar.patterns, nested or "pattern" in child.type)

    # Structure

    def _note_operator(self, node: Node, child: Node) -> None:
        """For a child that ends in a word such as `&&`. A longer child has noted its own operator."""
        if child.descendant_count <= 2:
            code = self.source.quote(node.start_byte, node.end_byte)
            self.conditions.append(Condition("operator", *place_of(node), code))

    def _note_condition(self, node: Node, role: Role) -> None:
        first, last = place_of(node)
        parts = self.parts(node)
        code = self.source.quote(node.start_byte, node.end_byte)
        if role == "ternary" and len(parts) == 3:
            code = self.source.quote(parts[0].start_byte, parts[0].end_byte)
            self.conditions.append(Condition("ternary", first, last, code, lines_of(parts[1:2]), lines_of(parts[2:])))
        elif role == "default-value":
            if any(child.type == "=" for child in node.children):
                self.conditions.append(Condition("default-value", first, last, code))
        elif role in ("ternary", "macro"):
            self.conditions.append(Condition("other", first, last, code))

    def _compound(self, node: Node, role: Role) -> None:
        """A construct with a header. Its bodies and clauses are set aside for the walker."""
        grammar, children, known = self.grammar, node.children, len(self.bodies)
        name = self._name_of(node, role) if role in ("function", "closure", "class") else ""
        name = grammar.name_of(node, name) if grammar.name_of and role in ("function", "closure") else name
        header = _Header(node, role, f"{self._scope}{name}." if name else self._scope)
        ends = grammar.header_ends.get(node.type, "").split()
        outer_scope, self._scope = self._scope, header.scope
        body: list[Node] | None = None
        for index, child in enumerate(children):
            facts = self._types[child.kind_id]
            kind = facts.name
            if kind == "else" and role in ("if", "else-if", "else") and not child.named_child_count:
                self._add_body(body or [], header)
                self._add_else(child, children[index + 1 :], header)
                body = None
                break
            if not child.is_named and kind in grammar.delimiters:
                self.broken |= child.is_missing
                self._skip_later(child, body)
            elif body is not None and self._belongs_to_body(child):
                body.append(child)
            else:
                if body:
                    self._add_body(body, header)
                body = None if kind == "while" or body is None else []
                self._child(node, children, index, facts, header)
            if kind in ends:
                body, ends = [], []
        self._add_body(body or [], header)
        self._scope = outer_scope
        own = [found for found in self.bodies[known:] if found.role is None and found.scope is header.scope]
        if role in ("function", "closure"):
            self._note_function(node, role, outer_scope + name if name else "", known, own)
        elif (decision := _DECISIONS.get(role)) and decision != "else":
            self._note_header(node, decision, own)
            if decision == "switch":
                self.conditions[-1] = self.conditions[-1]._replace(cases=self._cases(self.bodies[known:]))

    def _cases(self, bodies: Sequence[Body]) -> tuple[range, ...]:
        roles = self.grammar.roles
        nodes = (node for body in bodies for node in body.nodes if "case" in (body.role, roles.get(node.type)))
        return tuple(lines_of([node]) for node in nodes)

    def _skip_later(self, delimiter: Node, body: list[Node] | None) -> None:
        """Nodes are passed over in order, so a delimiter after a waiting body has to wait with it."""
        if body:
            body.append(delimiter)
        else:
            self.skip(delimiter)

    def _belongs_to_body(self, child: Node) -> bool:
        if not child.is_named:
            return child.type in (";", ",")
        return child.type not in self.grammar.header_parts and self.grammar.roles.get(child.type) not in CLAUSES

    def _name_of(self, node: Node, role: Role) -> str:
        """A closure takes the name that it is assigned to."""
        named: Node | None = node.child_by_field_name("name")
        if role == "closure" and named is None:
            holder = node.parent
            if holder is None or not holder.type.endswith(
                ("declarator", "assignment_expression", "pair", "definition")
            ):
                return ""
            named = next(filter(None, map(holder.child_by_field_name, ("name", "left", "key", "property"))), None)
        elif named is None:  # C has the name inside its declarators, and Rust's `impl` has only a type
            named = node.child_by_field_name("declarator") or node.child_by_field_name("type")
            while named and "declarator" in named.type and named.named_child_count:
                named = named.child_by_field_name("declarator") or named.named_children[-1]
        if named is None or named == node:
            return ""
        name = self.source.quote(named.start_byte, named.end_byte)
        if role != "closure" and name.isidentifier() and node.type != "impl_item":
            self.defines.append(name)
        return _NOT_IN_A_NAME.sub("", name)[:_LONGEST_NAME]

    def _add_body(self, nodes: Sequence[Node], header: _Header | None) -> None:
        if not nodes:
            return
        for node in nodes:
            self.skip(node)
        statements = self._unwrapped(nodes)
        self.words.append(HOLE)
        self.bodies.append(Body(statements, self._block(nodes[0], statements, header), self._scope))

    def _unwrapped(self, nodes: Sequence[Node]) -> list[Node]:
        """The statements of a body, out of any blocks that hold all of them."""
        comments = self.grammar.comments
        while True:
            if nodes and nodes[-1].is_missing and nodes[-1].type != ";":
                self.broken = True
            named = [node for node in nodes if node.is_named and node.type not in comments]
            if len(named) != 1 or named[0].type not in self.grammar.blocks:
                return named
            nodes = named[0].children

    def _block(self, start: Node, statements: Sequence[Node], header: _Header | None) -> Block:
        opening = header.node if header else start
        code = self.source.quote(opening.start_byte, start.start_byte).rstrip()
        header_end = opening.start_point[0] + 1 + code.count("\n")
        if header and header.role == "else":
            code = self._of_if
        roles, role = self.grammar.roles, header.role if header else None
        own = [node for node in statements if roles.get(node.type) not in CLAUSES]
        return Block(_DECISIONS.get(role) or ("class" if role == "class" else "plain"), code, header_end, lines_of(own))

    def _add_clause(self, node: Node, role: Role, header: _Header | None) -> None:
        self.skip(node)
        keyword = node.child(0)
        if role == "else" and header and keyword and self._is_else_if(node.children[1:]):
            node, role = node.named_children[-1], "else-if"
        elif role == "else" and header and header.role == "switch":
            role = "case"
        self.bodies.append(Body([node], Block("plain", self._header_code(header), 0, range(0)), self._scope, role))

    def _add_else(self, keyword: Node, rest: Sequence[Node], header: _Header) -> None:
        self.skip(keyword)
        if header.role == "else":  # this is the clause's own keyword
            self.words.append("else")
            self._add_body(rest, header)
            return
        for node in rest:
            self.skip(node)
        statements = self._unwrapped(rest)
        block = Block("else", self._header_code(header), keyword.start_point[0] + 1, lines_of(statements))
        is_else_if = self._is_else_if(rest)
        self.bodies.append(Body(statements, block, self._scope, "else-if" if is_else_if else "else", keyword))

    def _is_else_if(self, nodes: Sequence[Node]) -> bool:
        named = [node for node in nodes if node.is_named and node.type not in self.grammar.comments]
        is_if = len(named) == 1 and self.grammar.roles.get(named[0].type) == "if"
        return is_if and self.grammar.roles.get("elsif") is None  # a language with `elsif` has no `else if`

    def _header_code(self, header: _Header | None) -> str:
        """That of the `if` which the next clause follows. In PHP's tree, that can be an `elseif`."""
        if header is None or header.role in ("switch", "case", "plain"):
            return ""
        last = self.bodies[-1] if self.bodies else None
        if last and last.role == "else-if" and (body := last.nodes[0].child_by_field_name("body")):
            return self.source.quote(last.nodes[0].start_byte, body.start_byte).rstrip()
        blocks = (body.block for body in reversed(self.bodies) if body.role is None)
        return next((block.code for block in blocks if block.kind in ("if", "unless")), "")

    def _note_header(self, node: Node, decision: Decision, bodies: Sequence[Body]) -> None:
        first = node.start_point[0] + 1
        block = bodies[-1].block if bodies and bodies[-1].block.kind == decision else None
        if block is None or block.code == "do":
            code = self.source.quote(node.start_byte, node.end_byte).partition("\n")[0]
            self.conditions.append(Condition(decision, first, last_line(node), code))
        else:
            self.conditions.append(Condition(decision, first, block.header_end, block.code, block.lines))

    def _note_function(self, node: Node, role: Role, name: str, known: int, bodies: Sequence[Body]) -> None:
        start, end = place_of(node)
        own = bodies[-1] if bodies and bodies[-1].block.kind == "plain" else None
        if own:
            start = next((line for line in range(start, end + 1) if line in self._lines), start)  # past its annotations
            header_end, body = own.block.header_end, own.block.lines.start
            body = body if body > header_end else 0
        elif role == "closure" and (expression := node.child_by_field_name("body") or node.named_children[-1:]):
            inside = expression[0] if isinstance(expression, list) else expression
            while inside.type in self.grammar.parentheses and inside.named_child_count:
                inside = inside.named_children[0]
            header_end, body = end, inside.start_point[0] + 1 if inside.start_point[0] >= start else 0
        else:
            return
        function = FunctionSpan(name, start, header_end, body, end, self.source.quote(node.start_byte, node.end_byte))
        self.functions.insert(0, function)
        self.is_function = bool(name) and self._root.end_byte - node.end_byte <= 1
        if own:
            index = self.bodies.index(own, known)
            self.bodies[index] = own._replace(block=own.block._replace(kind="function", function=function))


def acting_words(annotation: str, grammar: Grammar) -> list[str]:
    """An annotation's words, or none if it does nothing at run time."""
    words = [word for word in tokens_of(annotation) if word not in PUNCTUATION]
    names = re.findall(r"(\w+)\s*(?:[,\]]|$)", re.sub(r"(?s)\s*[(=].*[)\"]", "", annotation))
    return [] if names and grammar.inert.issuperset(names) else words


def _interpolations(node: Node, grammar: Grammar) -> list[Node]:
    found = []
    for child in node.named_children:
        if child.type in grammar.interpolations:
            found.append(child)
        elif child.named_child_count:
            found += _interpolations(child, grammar)
    return found


def _is_trailing(children: Sequence[Node], index: int, comments: Set[str]) -> bool:
    """Whether a comma only ends a list. After another comma or an opening bracket it makes a hole instead."""
    for following in range(index + 1, len(children)):
        if (kind := children[following].type) not in comments:
            return kind in _CLOSERS and children[index - 1].type not in (",", "[")
    return False
