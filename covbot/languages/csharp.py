"""C#."""

from covbot.languages.language import Conventions, Language
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader

_GRAMMAR = Grammar(
    "tree_sitter_c_sharp.language",
    blocks=types("block declaration_list accessor_list switch_body arrow_expression_clause"),
    roles=table(
        {
            "if": "if_statement",
            "loop": "for_statement foreach_statement while_statement do_statement",
            "switch": "switch_statement switch_expression",
            "case": "switch_section switch_expression_arm",
            "plain": "try_statement using_statement lock_statement fixed_statement",
            "catch": "catch_clause",
            "finally": "finally_clause",
            "ternary": "conditional_expression",
            "default-value": "parameter",
            "macro": "conditional_access_expression and_pattern or_pattern query_expression",
            "function": "method_declaration constructor_declaration destructor_declaration operator_declaration "
            "conversion_operator_declaration local_function_statement property_declaration indexer_declaration",
            "closure": "lambda_expression anonymous_method_expression",
            "class": "class_declaration struct_declaration record_declaration interface_declaration",
            "declaration": "using_directive extern_alias_directive global_attribute delegate_declaration",
            "group": "namespace_declaration file_scoped_namespace_declaration preproc_if preproc_elif preproc_else",
        }
    ),
    header_ends=table(
        {
            ")": "if_statement for_statement foreach_statement while_statement using_statement lock_statement",
            "do": "do_statement",
            ":": "switch_section",
            "=>": "switch_expression_arm",
        }
    ),
    wrappers=types("global_statement labeled_statement"),
    simple=types("expression_statement return_statement local_declaration_statement throw_statement"),
    comments=types("comment preproc_region preproc_endregion preproc_pragma preproc_nullable preproc_endif"),
    annotations=types("attribute_list"),
    strings=types(
        "string_literal verbatim_string_literal raw_string_literal character_literal interpolated_string_expression"
    ),
    interpolations=types("interpolation"),
    concatenation="+",
    short_circuits=types("&& || ?? ??="),
    variables=types("identifier implicit_parameter"),
    labelled=types("argument"),
    definitions=table(
        {
            "name": "variable_declarator declaration_expression declaration_pattern catch_declaration "
            "enum_declaration enum_member_declaration",
            "left": "foreach_statement",
        }
    ),
    parameters={"parameter": "name", "lambda_expression": "parameters"},
)

DOTNET_CONVENTIONS = Conventions(
    tests=r"(?:^|/)[^/]*(?:[.a-z]Tests|\.Test|\.Specs)(?:\.[^/]+)?/",
    generated=r"(?i)\.(?:designer|g|g\.i)\.\w+$|(?:^|/)obj/",
    support=r"(?:^|/)(?:Migrations|[^/]*\.Benchmarks?)/",
    test_source=r"[\[<](?:Fact|Theory|Test|TestCase|TestMethod)\b",
)

CSHARP = Language(SyntaxReader(_GRAMMAR), DOTNET_CONVENTIONS, code_only_in_functions=True)
