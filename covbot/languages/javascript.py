"""JavaScript, with JSX."""

import re

from tree_sitter import Node

from covbot.languages.language import (
    Binding,
    Conventions,
    Files,
    Language,
    Markers,
    Names,
    Positions,
    Reach,
    reach_by_block,
)
from covbot.languages.outline import Name, Statement
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, Role, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan

_FIXTURE_APP = r"((?:[^/]+/)*?(?:integrations?|(?:test|e2e)-apps|playgrounds?|sandbox(?:es)?|smoke|fixtures)/)[^/]+/"
_RUNNER_FOLDERS = "", "test/", "tests/", "e2e/"


def role_of(node: Node) -> Role | None:
    """Exports of other names, and directives such as `"use strict"`, run no code of their own."""
    kind = node.type
    if kind == "export_statement" and not node.child_by_field_name("declaration"):
        is_list = node.child_by_field_name("source") or any(child.type == "export_clause" for child in node.children)
        return "declaration" if is_list else None
    is_directive = kind == "string" and (node.text or b"")[1:5] == b"use "
    return "declaration" if is_directive else None


def _requote(text: str) -> str:
    if text[0] not in "'\"":
        return text
    inside = re.sub(r"""\\(['"])|(\\.)""", r"\1\2", text[1:-1]) if "\\" in text else text[1:-1]
    return f'"{inside}"'


def _number(text: str) -> str:
    """`.50` is `0.5`, and `0XFF` is `0xff`."""
    text = text.lower()
    is_decimal = not text.isdigit() and re.fullmatch(r"(?!0\d)\d*\.?\d*(?:e[-+]?\d+)?", text)
    return repr(float(text)).removesuffix(".0") if is_decimal else text


def _shorthand(scan: Scan, node: Node) -> bool:
    """`{ a }` is `{ a: a }`, so renaming the variable alone changes the key."""
    scan.add(node, scan.name(node, "label"), ":", scan.name(node, "variable"))
    return True


def _pair(scan: Scan, node: Node) -> bool:
    """`{ "a": 1 }` is `{ a: 1 }`."""
    key, *rest = node.children
    name = scan.spelling(key)
    name = name[1:-1] if key.type == "string" else name
    if not name.replace("$", "_").isidentifier():
        return False
    scan.add(key, Name("label", name))
    for child in rest:
        scan.visit(child)
    return True


def _parameters(scan: Scan, node: Node) -> bool:
    """`(a) => 1` is `a => 1`."""
    start = len(scan.words)
    scan.visit_children(node)
    if len(scan.words) == start + 3 and node.parent and node.parent.type == "arrow_function":
        scan.words[start:] = scan.words[start + 1 : start + 2]
    return True


def _element(scan: Scan, node: Node) -> bool:
    """The text of an element as it renders: white space at a line break goes, and `{" "}` is a space."""
    source, pieces = scan.source.text, list[str]()
    start = position = node.start_byte
    for child in node.children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        pieces.append(re.sub(r"\s*\n\s*", "\n", source[position : child.start_byte]).strip("\n").replace("\n", " "))
        position = child.end_byte
        if scan.text(child) in ('{" "}', "{' '}"):
            pieces.append(" ")
            continue
        scan.add_text(start, child.start_byte, "".join(pieces))
        start, pieces = position, []
        if child.type == "jsx_expression" and all(part.type == "comment" for part in child.named_children):
            scan.skip(child)
        else:
            scan.visit(child)
    return True


def _object(scan: Scan, node: Node) -> bool:
    """`() => { a: 1 }` is a block, which the grammars read as the object of `() => ({ a: 1 })`."""
    if scan.words[-1:] == ["=>"] and spellings.is_under(node, "arrow_function"):
        scan.words.append("block")
    return False


def _regex(scan: Scan, node: Node) -> bool:
    """`/a/ig` is `/a/gi`."""
    pattern, _, flags = scan.text(node).rpartition("/")
    scan.add_text(node.start_byte, node.end_byte, f"{pattern}/{''.join(sorted(flags))}")
    return True


def _member_name(scan: Scan, node: Node) -> bool:
    """In a class or an enum, `"a" = 1` is `a = 1`."""
    holder = node.parent
    if not holder or not holder.type.endswith(("_definition", "enum_assignment")):
        return False
    name = scan.spelling(node)[1:-1]
    if not name.isidentifier() or node not in map(holder.child_by_field_name, ("name", "property")):
        return False
    scan.add(node, Name("member", name))
    return True


def reader(grammar: Grammar) -> SyntaxReader:
    return SyntaxReader(grammar, grammar._replace(for_parser=_simplified))


def _simplified(source: bytes) -> bytes:
    """For a second try. The grammars stumble over `export type *`, and over a lone `&` in the text of an element."""
    return re.sub(rb"(?<!&)&(?![&=]|#?\w+;)", b"|", source).replace(b"export type *", b"export      *")


def _reach(statement: Statement) -> Reach:
    return "function" if "var" in statement.key else reach_by_block(statement)


def _is_in_fixture_app(path: str, files: Files) -> bool:
    """A private package in a folder such as `integrations/`, where a browser's test runner has its settings."""
    found = re.match(_FIXTURE_APP, path)
    if not found or f"{found[0]}package.json" not in files.paths:
        return False
    places = (f"{found[1]}{inner}{runner}.config" for inner in _RUNNER_FOLDERS for runner in ("playwright", "cypress"))
    if not any(f"{place}.{ending}" in files.paths for place in places for ending in ("js", "mjs", "ts")):
        return False
    return any(re.search(r'"private":\s*true', line) for line in files.lines(f"{found[0]}package.json"))


GRAMMAR = Grammar(
    "tree_sitter_javascript.language",
    blocks=types("statement_block class_body switch_body"),
    roles=table(
        {
            "if": "if_statement",
            "else": "else_clause",
            "loop": "for_statement for_in_statement while_statement do_statement",
            "switch": "switch_statement",
            "case": "switch_case switch_default",
            "plain": "try_statement with_statement class_static_block",
            "catch": "catch_clause",
            "finally": "finally_clause",
            "ternary": "ternary_expression",
            "default-value": "assignment_pattern object_assignment_pattern",
            "function": "function_declaration generator_function_declaration method_definition",
            "closure": "arrow_function function_expression generator_function",
            "class": "class_declaration class",
            "declaration": "import_statement hash_bang_line",
        }
    ),
    header_ends=table(
        {
            "parenthesized_expression": "if_statement while_statement with_statement",
            ")": "for_statement for_in_statement",
            "do": "do_statement",
            ":": "switch_case switch_default",
        }
    ),
    wrappers=types("export_statement expression_statement labeled_statement"),
    simple=types("expression_statement return_statement lexical_declaration variable_declaration throw_statement"),
    role_of=role_of,
    strings=types("string template_string"),
    interpolations=types("template_substitution"),
    requote=_requote,
    concatenation="+",
    short_circuits=types("&& || ?? ?. &&= ||= ??="),
    respellings={"number": _number},
    rewrites={
        "shorthand_property_identifier": _shorthand,
        "shorthand_property_identifier_pattern": _shorthand,
        "pair": _pair,
        "pair_pattern": _pair,
        "formal_parameters": _parameters,
        "arguments": spellings.empty(lambda node: spellings.is_under(node, "new_expression")),
        "object": _object,
        "regex": _regex,
        "string": _member_name,
        "jsx_element": _element,
    },
    members=types("property_identifier private_property_identifier"),
    definitions=table(
        {
            "name": "variable_declarator",
            "left": "for_in_statement",
            "property": "field_definition",
        }
    ),
    parameters={"formal_parameters": "*", "arrow_function": "parameter", "catch_clause": "parameter"},
    patterns=table(
        {"*": "array_pattern object_pattern rest_pattern", "left": "assignment_pattern", "value": "pair_pattern"}
    ),
)

CONVENTIONS = Conventions(
    tests=r"(?:^|/)__(?:mocks|fixtures|snapshots)__/|"
    r"\.(?:(?:\w+-)?(?:test|spec)|cy|stor(?:y|ies)|test-d|e2e)\.\w+$",
    generated=r"\.(?:min|gen|pb)\.\w+$|_pb\.(?:d\.)?\w+$",
    support=r"\.(?:bench|benchmark)\.\w+$|\.d\.[cm]?ts$|(?:^|/)\.[^/]+/|(?:^|/)\.\w+rc\.\w+$",
    package_tests=r"(?:spec|cypress|playwright|test-d)/|test\.\w+$|"
    r"(?:src/)?(?:setupTests|(?:jest|vitest|test)[.-]setup)\.",
    package_support=r"[^/]*\.conf(?:ig)?\.[^/]+$|(?i:gulpfile|gruntfile|dangerfile)\b|vitest\.workspace\.",
    ecosystem="js",
    benchmark_source=r"""['"](?:tinybench|mitata|benchmark|benny|nanobench)['"]|^\s*(?:Deno\.)?bench\(""",
    registered_as_support=_is_in_fixture_app,
    test_source=r"""^\s*(?:(?:describe|suite|it|test)(?:\.\w+)?\(\s*['"`]|(?:Deno|QUnit)\.test\b)"""
    r"""|['"](?:vitest|node:test|bun:test|@jest/globals|@testing-library/\w+|@playwright/test|ava|chai|tape?)['"]""",
)

# Methods are not always listed: Istanbul has the setting `ignoreClassMethods`.
_POSITIONS = Positions(length="rows", columns="statements", functions_at_name=True, always_listed="functions")


_DEFINITION = (
    r"(?m)^(?:(?:export|default|declare|abstract|async) +)*"
    r"((?:function\b[ *]*|(?:const +enum|const|let|var|class|enum|namespace) +)([\w$]+).*(?:\n++[ \t)\]}].*)*+)"
)
_IMPORT = r"""(?m)^(?:import\b([^;'"]*)\bfrom\s*|(?:const|let|var)\b([^;=]*)=\s*require\()['"]([^'"]+)"""
_COMMON_MEMBERS = types(
    "add apply bind call catch clear concat delete entries every filter finally find forEach get has includes indexOf "
    "join keys length map match message name pop push reduce replace set shift size slice some sort splice split test "
    "then toJSON toString trim values on off once emit"
)


def _bindings(text: str) -> dict[str, Binding]:
    found = {name: Binding("", line) for line, name in re.findall(_DEFINITION, text)}
    for imported, required, module in re.findall(_IMPORT, text):
        for name, alias in re.findall(r"([\w$]+|\*)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?", imported or required):
            found[alias or name] = Binding(module.removeprefix("node:"), name if "{" in imported + required else "")
    is_script = not re.search(r"\b(?:import|exports?|require)\b", text)  # which shares its names with every other
    return found | {"*": Binding("", "")} if is_script else found


JAVASCRIPT = Language(
    reader(GRAMMAR),
    CONVENTIONS,
    _POSITIONS,
    Names(
        _reach,
        dynamic=True,
        reserved=r"__\w+__",
        bindings=_bindings,
        common_members=_COMMON_MEMBERS,
        indirect_access=r"(?<![\w.])eval\(",
        use_through_module=r"\bMODULE\.NAME\b|\{[^{}]*\bNAME\b[^{}]*\}\s*(?:from|= require\().*\bMODULE\b",
    ),
    package_file="index",
    lists_only_loaded_files=True,
    true_branch_first=True,
    markers=Markers(
        ranges=[(r"\b[cv]8 ignore start", r"\b[cv]8 ignore stop")],
        next_statement=r"istanbul ignore next\b",
        next_lines=r"[cv]8 ignore next(?: (\d{1,6}))?",
    ),
)
