"""Random programs, as trees that can be edited and then printed in any language and in several layouts."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

# Multiplies the number of programs that each property is tried on.
ROUNDS = int(os.environ.get("PROPERTY_ROUNDS", "1"))


@dataclass(eq=False)
class Node:
    """An expression, a statement or a definition. Its kind names its template in a `Dialect`."""

    kind: str
    name: str = ""  # or the text of a literal or an operator
    parts: list = field(default_factory=list)  # operands, arguments or parameters
    body: list = field(default_factory=list)
    otherwise: list = field(default_factory=list)


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk([*node.parts, *node.body, *node.otherwise])


def blocks(nodes):
    """Every list of statements in these definitions."""
    owners = (node for node in walk(nodes) if node.kind != "class")
    return [block for node in owners for block in (node.body, node.otherwise) if block]


def random_file(random, prefix, functions=3):
    """Functions and a class. There are few distinct words, so that a diff meets many lines that are alike."""
    callees = ["load", "save", *(f"{prefix}{number}" for number in range(functions))]

    def value(variables, in_class, depth=0):
        match random.randrange(3 * (depth > 0), 9):
            case 0:
                return call(variables, in_class, depth + 1)
            case 1 | 2:
                return Node("operator", random.choice("+-*"), [value(variables, in_class, depth + 1) for _ in "ab"])
            case 3:
                return Node("number", random.choice("12"))
            case 4:
                return Node("field", f"{prefix}size") if in_class else Node("string", "two words")
        return Node("variable", random.choice(variables))

    def call(variables, in_class, depth=0):
        arguments = [value(variables, in_class, depth) for _ in range(random.randint(1, 3))]
        if in_class and random.random() < 0.4:
            return Node("send", f"{prefix}grow", arguments)
        return Node("call", random.choice(callees), arguments)

    def block(variables, unused, in_class, depth):
        variables, body = list(variables), []
        for _ in range(random.randint(1, 2)):
            node, chance = Node("do", parts=[call(variables, in_class)]), random.random()
            if chance < 0.3 and depth < 2:
                node.kind, node.body = (
                    random.choice(["if", "if", "while"]),
                    block(variables, unused, in_class, depth + 1),
                )
                if node.kind == "if" and random.random() < 0.4:
                    node.otherwise = block(variables, unused, in_class, depth + 1)
            elif chance < 0.7 and unused:
                node.kind, node.name = "let", unused.pop()
                variables.append(node.name)
            body.append(node)
        return body if depth else [*body, Node("return", parts=[call(variables, in_class)])]

    def function(kind, name):
        parameters = [Node("parameter", "a"), Node("parameter", "b")]
        return Node(kind, name, parameters, block("ab", list("zyxw"), kind == "method", 0))

    members = [
        Node("declare", f"{prefix}size"),
        function("method", f"{prefix}grow"),
        function("method", f"{prefix}cut"),
    ]
    members[2].body.insert(0, Node("do", parts=[Node("send", f"{prefix}grow", [Node("field", f"{prefix}size")])]))
    return [*(function("function", name) for name in callees[2:]), Node("class", f"{prefix.title()}Box", body=members)]


class Layout(NamedTuple):
    indent: str = "    "
    width: int = 200
    other_style: bool = False  # other quotes, trailing commas and no semicolons, where the language has the choice
    type: str = "int"  # in Python and TypeScript, where types do not run


class Dialect(NamedTuple):
    """Templates, in which N is a name, P the parts, T a type and M the module `stock`."""

    function: str
    method: str
    parameter: str
    let: str
    declare: str
    klass: str = "class N {"
    field: str = "this.N"
    send: str = "this.N(P)"
    variable: str = "N"
    foreign: str = "N(P)"  # a call of a function in another file
    condition: str = "(P) {"
    loop: str = "while"
    otherwise: str = "} else {"
    close: str = "}"
    end: str = ";"
    start: str = ""
    finish: str = ""
    has_quotes: bool = False
    has_trailing_commas: bool = True
    # Go, Rust and C have a class's methods after it: what closes the class, and what opens and closes its methods.
    apart: tuple = ()


_SCRIPT = Dialect(
    "export function N(P) {",
    "N(P) {",
    "N",
    "const N = P",
    "N = 0;",
    foreign="M.N(P)",
    has_quotes=True,
    start="import * as M from './M';",
)
_TYPED_SCRIPT = _SCRIPT._replace(parameter="N: T", let="const N: T = P", declare="N: T = 0;", method="N(P): T {")
_C = Dialect("int N(P) {", "int N(P) {", "int N", "int N = P", "int N;", has_trailing_commas=False)
_JAVA = _C._replace(function="static int N(P) {", foreign="M.N(P)", start="class Own {", finish="}")
DIALECTS = {
    "py": Dialect(
        "def N(P) -> T:",
        "def N(self, P):",
        "N: T",
        "N: T = P",
        "N = 0",
        "class N:",
        "self.N",
        "self.N(P)",
        foreign="M.N(P)",
        condition="P:",
        otherwise="else:",
        close="",
        end="",
        start="import M",
        has_quotes=True,
    ),
    "js": _SCRIPT,
    "ts": _TYPED_SCRIPT,
    "go": Dialect(
        "func N(P) int {",
        "func (it *Box) N(P) int {",
        "N int",
        "N := P",
        "N int",
        "type N struct {",
        "it.N",
        "it.N(P)",
        condition="P {",
        loop="for",
        end="",
        start="package shop",
        apart=("}", "", ""),
    ),
    "java": _JAVA,
    "cs": _JAVA,
    "kt": Dialect("fun N(P): Int {", "fun N(P): Int {", "N: Int", "val N = P", "var N = 0", end=""),
    "scala": Dialect("def N(P): Int = {", "def N(P): Int = {", "N: Int", "val N = P", "var N = 0", end=""),
    "rs": Dialect(
        "fn N(P) -> i32 {",
        "fn N(&self, P) -> i32 {",
        "N: i32",
        "let N = P",
        "N: i32,",
        "struct N {",
        "self.N",
        "self.N(P)",
        foreign="M::N(P)",
        condition="P {",
        apart=("}", "impl Box {", "}"),
    ),
    "c": _C._replace(
        method="int N(struct Box *it, P) {", klass="struct N {", field="it->N", send="N(it, P)", apart=("};", "", "")
    ),
    "cpp": _C._replace(klass="struct N {", field="this->N", send="this->N(P)"),
    "rb": Dialect(
        "def N(P)",
        "def N(P)",
        "N",
        "N = P",
        "def initialize\n  @N = 0\nend",
        "class N",
        "@N",
        "N(P)",
        condition="P",
        otherwise="else",
        close="end",
        end="",
        has_quotes=True,
    ),
    "php": Dialect(
        "function N(P) {",
        "function N(P) {",
        "$N",
        "$N = P",
        "private $N = 0;",
        field="$this->N",
        send="$this->N(P)",
        variable="$N",
        start="<?php",
        has_quotes=True,
    ),
    "swift": Dialect(
        "func N(P) -> Int {",
        "func N(P) -> Int {",
        "_ N: Int",
        "let N = P",
        "var N = 0",
        field="self.N",
        send="self.N(P)",
        condition="P {",
        end="",
        has_trailing_commas=False,
    ),
}
_BREAK = "\f"  # where a statement that is too wide is broken
USUAL = Layout()


def printed(nodes, ending, layout=USUAL):
    """The lines of a file, and for each statement or definition the lines of its own code."""
    dialect, lines, places = DIALECTS[ending], [], {}
    quote = "'" if dialect.has_quotes and layout.other_style else '"'
    end = "" if ending in ("js", "ts") and layout.other_style else dialect.end
    comma = "," * (ending == "go" or (dialect.has_trailing_commas and layout.other_style))

    def fill(template, name="", parts=""):
        values = {"N": name, "P": parts, "T": layout.type, "M": "stock"}
        return "".join(values.get(letter, letter) for letter in template)

    def expression(node, outermost=False):
        parts = [expression(part) for part in node.parts]
        if node.kind == "operator":
            left, right = (
                f"({text})" if part.kind == "operator" else text for part, text in zip(node.parts, parts, strict=True)
            )
            return f"{left} {node.name} {right}"
        template = {"call": "N(P)", "number": "N", "string": f"{quote}N{quote}"}.get(node.kind)
        arguments = _BREAK + f",{_BREAK}".join(parts) + _BREAK if outermost else ", ".join(parts)
        return fill(template or getattr(dialect, node.kind), node.name, arguments)

    def write(text, indent):
        flat = text.replace(f",{_BREAK}", ", ").replace(_BREAK, "")
        if _BREAK in text and len(indent + flat) > layout.width:
            first, *middle, last = text.split(_BREAK)
            middle[-1] += comma
            flat = "\n".join([first, *(layout.indent + part for part in middle), last])
        lines.extend(indent + line for line in flat.splitlines())

    def header(node):
        if node.kind in ("function", "method", "class", "declare"):
            template = dialect.klass if node.kind == "class" else getattr(dialect, node.kind)
            return fill(template, node.name, ", ".join(map(expression, node.parts)))
        condition = dialect.condition
        templates = {"if": f"if {condition}", "while": f"{dialect.loop} {condition}", "do": f"P{end}"}
        templates |= {"let": dialect.let + end, "return": f"return P{end}"}
        return fill(templates[node.kind], node.name, expression(node.parts[0], outermost=True))

    def block(body, indent):
        for node in body:
            start, inner = len(lines) + 1, indent + layout.indent
            write(header(node), indent)
            places[node] = range(start, len(lines) + 1)
            if node.kind == "class" and dialect.apart:
                block(node.body[:1], inner)
                write("\n".join(dialect.apart[:2]), indent)
                block(node.body[1:], inner if dialect.apart[1] else indent)
                write(dialect.apart[2], indent)
            elif node.body:
                block(node.body, inner)
                write(dialect.otherwise if node.otherwise else "", indent)
                block(node.otherwise, inner)
                write(dialect.close + ";" * (node.kind == "class" and ending == "cpp"), indent)
            lines.extend([""] * (node.kind in ("function", "method", "class")))

    write(fill(dialect.start) if "M" in dialect.start else dialect.start, "")
    block(nodes, layout.indent if dialect.finish else "")
    write(dialect.finish, "")
    return lines, places
