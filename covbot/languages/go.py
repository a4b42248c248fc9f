"""Go."""

from covbot.languages.language import Conventions, Language
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader

_GRAMMAR = Grammar(
    "tree_sitter_go.language",
    blocks=types("block statement_list"),
    roles=table(
        {
            "if": "if_statement",
            "loop": "for_statement",
            "switch": "expression_switch_statement type_switch_statement select_statement",
            "case": "expression_case type_case communication_case default_case",
            "function": "function_declaration method_declaration",
            "closure": "func_literal",
            "declaration": "package_clause import_declaration",
        }
    ),
    wrappers=types("labeled_statement"),
    simple=types("expression_statement return_statement assignment_statement short_var_declaration"),
    strings=types("interpreted_string_literal raw_string_literal rune_literal"),
    concatenation="+",
    members=types("field_identifier"),
    labelled=types("keyed_element"),
    definitions=table(
        {
            "left": "short_var_declaration range_clause",
            "name": "var_spec const_spec type_spec field_declaration method_elem",
            "alias": "type_switch_statement",
        }
    ),
    parameters=table({"name": "parameter_declaration variadic_parameter_declaration"}),
    patterns={"expression_list": "*"},
)

GO = Language(
    SyntaxReader(_GRAMMAR),
    Conventions(
        tests=r"_test\.go$",
        generated=r"\.pb(?:\.\w+)?\.go$|(?:^|/)zz_generated[^/]*$",
        support=r"(?:^|/)[_.][^/]*/",  # the go command passes over these folders
        package_support=r"(?:magefile|tools)\.go$|magefiles/",
        manifests="go.mod",
        test_source=r"\*testing\.[TBF]\b|\btesting\.TB\b",
    ),
    code_only_in_functions=True,
)
