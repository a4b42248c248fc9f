"""Kotlin."""

from covbot.languages.java import JVM_CONVENTIONS
from covbot.languages.language import Language
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader

_GRAMMAR = Grammar(
    "tree_sitter_kotlin.language",
    blocks=types("block function_body class_body enum_class_body"),
    roles=table(
        {
            "if": "if_expression",
            "loop": "for_statement while_statement do_while_statement",
            "switch": "when_expression",
            "case": "when_entry",
            "plain": "try_expression anonymous_initializer",
            "catch": "catch_block",
            "finally": "finally_block",
            "default-value": "function_value_parameters class_parameter",
            "function": "function_declaration secondary_constructor getter setter",
            "closure": "lambda_literal anonymous_function",
            "class": "class_declaration object_declaration companion_object",
            "declaration": "package_header import type_alias file_annotation",
        }
    ),
    header_ends=table(
        {
            ")": "if_expression for_statement while_statement",
            "do": "do_while_statement",
            "->": "when_entry",
            "{": "lambda_literal",
        }
    ),
    header_parts=types("lambda_parameters"),
    annotations=types("annotation"),
    strings=types("string_literal multiline_string_literal character_literal"),
    interpolations=types("interpolation"),
    concatenation="+",
    short_circuits=types("&& || ?: ?. as?"),
    labelled=types("value_argument"),
    definitions=table({"0": "variable_declaration enum_entry"}),
    parameters={"parameter": "0"},
)

KOTLIN = Language(SyntaxReader(_GRAMMAR), JVM_CONVENTIONS, code_only_in_functions=True)
