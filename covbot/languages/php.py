"""PHP."""

import re

from tree_sitter import Node

from covbot.languages.language import Conventions, Language, Markers, Names, Positions
from covbot.languages.outline import Name, Statement, Text
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, Role, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan


def _requote(text: str) -> str:
    """Single and double quotes differ only around escapes and variables."""
    return f'"{text[1:-1]}"' if text[0] == "'" and not re.search(r'[\\"$]', text) else text


def _array(scan: Scan, node: Node) -> bool:
    """`array(1)` is `[1]`, and `list($a)` is `[$a]`."""
    start, keyword = len(scan.words), node.children[0].type
    scan.visit_children(node)
    if keyword == "array":  # whose words are a group
        scan.words[start + 1 : -1] = ["[", *scan.words[start + 3 : -2], "]"]
    elif keyword == "list":
        scan.words[start:] = ["[", *scan.words[start + 2 : -1], "]"]
    return True


def _property(scan: Scan, node: Node) -> bool:
    """`private $size` defines the `size` of `$this->size`."""
    variable, *rest = node.children
    name = scan.spelling(variable).removeprefix("$")
    scan.add(variable, Name("member", name))
    scan.defines.append(name)
    for child in rest:
        scan.visit(child)
    return True


def _else_if(scan: Scan, node: Node) -> bool:
    """`elseif` is `else if`. The scan has put in the `else` already."""
    scan.add(node, "if")
    return True


def _role_of(node: Node) -> Role | None:
    """An empty private constructor is there so that nothing can call it."""
    if node.type != "method_declaration" or not spellings.is_empty_function(node):
        return None
    is_barrier = spellings.starts_like(node, rb"(?:final )?private function __(?:construct|clone)\b")
    return "declaration" if is_barrier else None


def _reflects_on(statement: Statement, name: str) -> bool:
    return Text(f'"{name}"') in statement.key and Name("variable", "call_user_func") in statement.key


_GRAMMAR = Grammar(
    "tree_sitter_php.language_php",
    blocks=types("compound_statement colon_block declaration_list enum_declaration_list switch_block"),
    roles=table(
        {
            "if": "if_statement",
            "else-if": "else_if_clause",
            "else": "else_clause",
            "loop": "for_statement foreach_statement while_statement do_statement",
            "switch": "switch_statement match_expression",
            "case": "case_statement default_statement match_conditional_expression match_default_expression",
            "plain": "try_statement",
            "catch": "catch_clause",
            "finally": "finally_clause",
            "ternary": "conditional_expression",
            "default-value": "simple_parameter property_promotion_parameter",
            "function": "function_definition method_declaration",
            "closure": "anonymous_function arrow_function",
            "class": "class_declaration trait_declaration enum_declaration interface_declaration",
            "declaration": "php_tag namespace_use_declaration use_declaration",
            "group": "namespace_definition",
        }
    ),
    header_ends=table(
        {
            "parenthesized_expression": "if_statement else_if_clause while_statement",
            ")": "for_statement foreach_statement",
            "do": "do_statement",
            ": ;": "case_statement default_statement",
            "=>": "match_conditional_expression match_default_expression",
        }
    ),
    simple=types("return_statement expression_statement echo_statement"),
    role_of=_role_of,
    annotations=types("attribute_group"),
    inert=types("Override ReturnTypeWillChange SensitiveParameter Deprecated Pure CodeCoverageIgnore"),
    delimiters=types("{ } endif endfor endforeach endwhile"),
    strings=types("string encapsed_string heredoc nowdoc text"),
    interpolations=types("variable_name member_access_expression member_call_expression subscript_expression"),
    requote=_requote,
    margin=spellings.margin_after("<<<"),
    concatenation=".",
    short_circuits=types("&& || and or ?? ??= ?->"),
    respellings={"boolean": str.lower, "null": str.lower},  # `TRUE` is `true`
    rewrites={
        "property_element": _property,
        "array_creation_expression": _array,
        "list_literal": _array,
        "elseif": _else_if,
        "arguments": spellings.empty(lambda node: spellings.is_under(node, "object_creation_expression")),
        **spellings.any_order("public", "protected", "private", "abstract", "static", "final"),
    },
    variables=types("variable_name name"),
    labelled=types("argument"),
    definitions={"assignment_expression": "left", "const_element": "0", "catch_clause": "name", "pair": "*"},
    parameters=table({"name": "simple_parameter variadic_parameter"}),
)

PHP = Language(
    SyntaxReader(_GRAMMAR),
    Conventions(
        support=r"(?:^|/)\.[^/]*\.php$",
        package_tests=r"(?:spec|features)/",
        package_support=r"(?:config|database/(?:seeders|factories))/|(?:rector|ecs)\.php$",
        ecosystem="php",
        benchmark_source=r"^use PhpBench\b|@Revs\(",
        test_source=r"\bextends\s+[\w\\]*(?:TestCase|ObjectBehavior)\b|^(?:it|test)\(['\"]",
    ),
    Positions(length="stated"),
    Names(
        lambda statement: "function",
        dynamic=True,
        keyword_arguments=True,
        constructors=("__construct",),
        indirect_access=r"(?<![\w>$])(?:(?:eval|compact|extract|get_defined_vars)\(|global \$)|\$\$",
        reflects_on=_reflects_on,
    ),
    markers=Markers(
        ranges=[("@codeCoverageIgnoreStart", "@codeCoverageIgnoreEnd")],
        line=r"(?<!\*)(?<!\* )@codeCoverageIgnore\b",
        next_statement=r"@codeCoverageIgnore\b",  # in a doc comment
    ),
)
