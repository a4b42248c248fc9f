"""Swift."""

from tree_sitter import Node

from covbot.languages.language import Conventions, Language, Names, Positions
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, Role, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan

_OBSERVERS = {"willset_clause": "willSet", "didset_clause": "didSet"}
_ACCESSORS = {"computed_getter": "get", "computed_setter": "set", **_OBSERVERS}


def _name(node: Node, name: str) -> str:
    """A computed property has the name of its variable, and its accessors add their keywords."""
    holder = node.parent.parent if node.parent and node.type in _OBSERVERS else node.parent
    variable = holder.child_by_field_name("name") if holder and holder.type == "property_declaration" else None
    if variable and node.type != "lambda_literal":
        name = (variable.text or b"").decode(errors="replace")
    elif node.type == "computed_property":
        name = "subscript"
    return ".".join(filter(None, (name, _ACCESSORS.get(node.type))))


def _parameters(scan: Scan, node: Node) -> bool:
    """`{ (a) in` is `{ a in`."""
    return spellings.only(scan, node, *(child for child in node.children if child.type not in ("(", ")")))


def _role_of(node: Node) -> Role | None:
    """`private init() {}` is there so that nothing can call it."""
    is_barrier = node.type == "init_declaration" and spellings.starts_like(node, rb"private init\(\)\s*\{\s*\}")
    return "declaration" if is_barrier else None


def _is_preview(node: Node) -> bool:
    return spellings.starts_like(
        node, rb"(?:@\w+(?:\(.*\))?\s+)*+(?:#Preview\b|[\w ]*\bstruct \w+\s*:[^{]*\bPreviewProvider\b)"
    )


def _precedes_closure(node: Node) -> bool:
    return node.next_named_sibling is not None and node.next_named_sibling.type == "lambda_literal"


_GRAMMAR = Grammar(
    "tree_sitter_swift.language",
    blocks=types("statements function_body class_body enum_class_body"),
    roles=table(
        {
            "if": "if_statement",
            "unless": "guard_statement",
            "loop": "for_statement while_statement repeat_while_statement",
            "switch": "switch_statement",
            "case": "switch_entry",
            "plain": "do_statement",
            "catch": "catch_block",
            "ternary": "ternary_expression",
            "macro": "nil_coalescing_expression conjunction_expression disjunction_expression",
            "function": "function_declaration init_declaration deinit_declaration computed_property "
            + " ".join(_ACCESSORS),
            "closure": "lambda_literal",
            "class": "class_declaration",
            "declaration": "import_declaration protocol_declaration typealias_declaration directive",
        }
    ),
    role_of=_role_of,
    name_of=_name,
    is_test=_is_preview,
    annotations=types("attribute"),
    inert=types("available discardableResult inlinable inline usableFromInline escaping Sendable"),
    parentheses=frozenset(),  # the grammar does not know the precedence of every operator
    strings=types("line_string_literal multi_line_string_literal raw_string_literal regex_literal"),
    interpolations=types("interpolated_expression"),
    margin=spellings.margin_after('"""'),
    respellings={"integer_literal": spellings.number},
    rewrites={
        "lambda_function_type": _parameters,
        "value_arguments": spellings.empty(_precedes_closure),
        "tuple_expression": spellings.inside("if_statement", "guard_statement", "while_statement", "switch_statement"),
        "control_transfer_statement": spellings.last_return(
            "function_body", "lambda_literal", "computed_property", "computed_getter"
        ),
    },
    variables=types("simple_identifier type_identifier"),
    labelled=types("value_argument"),
    definitions=table({"bound_identifier": "pattern if_statement guard_statement", "name": "enum_entry"}),
    parameters=table({"0": "lambda_parameter", "name": "parameter"}),
)

SWIFT = Language(
    SyntaxReader(_GRAMMAR),
    Conventions(
        tests=r"(?:^|/)[^/]*[a-zI]Tests/",
        product=r"^Sources/",
        generated=r"\.(?:pb|grpc)\.swift$",
        support=r"(?:^|/)Carthage/",
        package_support=r"Package(?:@[^/]*)?\.swift$|Plugins/",
        ecosystem="swift",
        test_source=r"^(?:@testable )?import (?:XCTest|Testing|Quick)\b",
    ),
    Positions(blank_rows=True),
    Names(keyword_arguments=True),
    has_preprocessor=True,
    code_only_in_functions=True,
)
