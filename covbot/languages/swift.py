"""Swift."""

from covbot.languages.language import Conventions, Language
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader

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
            "function": "function_declaration init_declaration deinit_declaration computed_property",
            "closure": "lambda_literal",
            "class": "class_declaration",
            "declaration": "import_declaration protocol_declaration typealias_declaration directive",
        }
    ),
    annotations=types("attribute"),
    parentheses=frozenset(),  # the grammar does not know the precedence of every operator
    strings=types("line_string_literal multi_line_string_literal raw_string_literal regex_literal"),
    interpolations=types("interpolated_expression"),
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
        manifests="Package.swift",
        test_source=r"^(?:@testable )?import (?:XCTest|Testing|Quick)\b",
    ),
    code_only_in_functions=True,
    instantiates=True,
)
