"""Scala 2 and 3."""

from covbot.languages.java import JVM_CONVENTIONS
from covbot.languages.language import Language
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader

_GRAMMAR = Grammar(
    "tree_sitter_scala.language",
    blocks=types("block indented_block template_body with_template_body enum_body case_block indented_cases"),
    roles=table(
        {
            "if": "if_expression",
            "loop": "for_expression while_expression do_while_expression",
            "switch": "match_expression",
            "case": "case_clause",
            "plain": "try_expression",
            "catch": "catch_clause",
            "finally": "finally_clause",
            "default-value": "parameter class_parameter",
            "function": "function_definition",
            "closure": "lambda_expression",
            "class": "class_definition object_definition trait_definition enum_definition",
            "declaration": "import_declaration type_definition function_declaration",
            "group": "package_clause",
        }
    ),
    header_ends=table(
        {
            "parenthesized_expression then": "if_expression",
            "parenthesized_expression do": "while_expression",
            "=>": "case_clause",
            "=": "function_definition",
        }
    ),
    indentation_matters=True,
    annotations=types("annotation"),
    parentheses=frozenset(),  # the grammar does not know the precedence of every operator
    strings=types("string interpolated_string character_literal"),
    interpolations=types("interpolation"),
    definitions=table({"pattern": "val_definition var_definition", "0": "enumerator"}),
    parameters=table({"name": "parameter binding", "parameters": "lambda_expression"}),
    patterns={"tuple_pattern": "*"},
)

SCALA = Language(SyntaxReader(_GRAMMAR), JVM_CONVENTIONS)
