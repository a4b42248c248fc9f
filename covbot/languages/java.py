"""Java, and the conventions of Maven, Gradle and sbt."""

from tree_sitter import Node

from covbot.languages.language import Conventions, Language, Names, Positions
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, Role, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan


def _role_of(node: Node) -> Role | None:
    """`public Cart() {}` only spells out the constructor that a class has anyway."""
    if node.type == "field_declaration":
        variables = node.children_by_field_name("declarator")
        return None if any(variable.child_by_field_name("value") for variable in variables) else "field"
    if node.type != "constructor_declaration":
        return None
    return "declaration" if spellings.is_empty_function(node) else None


def _resources(scan: Scan, node: Node) -> bool:
    """The `;` after the last one is optional."""
    return spellings.only(scan, node, *node.named_children)


_GRAMMAR = Grammar(
    "tree_sitter_java.language",
    blocks=types("block constructor_body class_body interface_body enum_body annotation_type_body switch_block"),
    roles=table(
        {
            "if": "if_statement",
            "loop": "for_statement enhanced_for_statement while_statement do_statement",
            "switch": "switch_expression",
            "case": "switch_block_statement_group switch_rule",
            "plain": "try_statement try_with_resources_statement synchronized_statement static_initializer",
            "catch": "catch_clause",
            "finally": "finally_clause",
            "ternary": "ternary_expression",
            "macro": "assert_statement",
            "function": "method_declaration constructor_declaration compact_constructor_declaration",
            "closure": "lambda_expression",
            "class": "class_declaration interface_declaration enum_declaration record_declaration",
            "declaration": "package_declaration import_declaration module_declaration annotation_type_declaration",
            "group": "enum_body_declarations",
        }
    ),
    header_ends=table(
        {
            "parenthesized_expression": "if_statement while_statement",
            ")": "for_statement enhanced_for_statement",
            "do": "do_statement",
            ":": "switch_block_statement_group",
            "->": "switch_rule",
        }
    ),
    wrappers=types("labeled_statement"),
    simple=types("expression_statement return_statement local_variable_declaration throw_statement"),
    role_of=_role_of,
    annotations=types("annotation marker_annotation"),
    inert=types(
        "Override SuppressWarnings Deprecated SafeVarargs Serial Nullable NonNull Nonnull CheckForNull Contract "
        "CheckReturnValue CanIgnoreReturnValue VisibleForTesting SuppressFBWarnings GuardedBy Beta Generated"
    ),
    strings=types("string_literal character_literal"),
    margin=spellings.margin_after('"""'),
    concatenation="+",
    respellings=table({spellings.number: "decimal_integer_literal hex_integer_literal decimal_floating_point_literal"}),
    rewrites={
        "inferred_parameters": spellings.inside("lambda_expression"),
        "resource_specification": _resources,
        **spellings.any_order("public", "protected", "private", "abstract", "static", "final", "synchronized"),
    },
    definitions=table({"name": "variable_declarator enhanced_for_statement resource enum_constant"}),
    parameters=table(
        {
            "name": "formal_parameter catch_formal_parameter",
            "parameters": "lambda_expression",
            "*": "inferred_parameters",
        }
    ),
)

JVM_CONVENTIONS = Conventions(
    # Source sets, such as src/test, src/androidTest and src/testFixtures.
    tests=r"(?:^|/)src/(?:(?:test|\w+Test)(?:[A-Z]\w*)?|it|[\w-]+-test)/",
    product=r"^(?:(?!src/)[^/]+/)*src/(?:main|\w+Main)/",
    support=r"(?:^|/)(?:src/jmh|buildSrc|build-logic|\.mvn|db/migration)/",
    package_support=r"project/",
    ecosystem="jvm",
    generated=r"(?:^|/)(?:build/generated|target/generated-sources|target/scala-[\d.]+/(?:src_managed|routes|twirl))/",
    generated_source=r"(?:(?![\w ]*\b(?:class|interface|enum|record|object|fun) ).*\n)*?@(?:\w+\.)*Generated\(",
    benchmark_source=r"^import (?:org\.openjdk\.jmh|kotlinx\.benchmark)\b",
    test_source=r"@(?:\w+\.)*(?:Parameterized)?Test\b|^import (?:static )?(?:org\.(?:junit|testng|scalatest)|munit)\b",
)

JAVA = Language(
    SyntaxReader(_GRAMMAR),
    JVM_CONVENTIONS,
    Positions(always_listed="methods"),
    Names(calls_are_methods=True),
    code_only_in_functions=True,
)
