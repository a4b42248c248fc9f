"""Ruby."""

import re

from tree_sitter import Node

from covbot.languages.language import Conventions, Language, Markers, Names, Positions
from covbot.languages.outline import Decision, Name, Statement, names
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan

_MODIFIERS: dict[str, Decision] = {"if_modifier": "if", "unless_modifier": "unless"}
_MODIFIERS |= {"while_modifier": "loop", "until_modifier": "loop"}
_NOCOV = r"^\s*#\s*(?::nocov:|simplecov:disable(?!\s+(?:branch|method)))", r"^\s*#\s*(?::nocov:|simplecov:enable)"


def _requote(text: str) -> str:
    """Single and double quotes differ only around escapes and interpolation."""
    return f'"{text[1:-1]}"' if text[0] == "'" and not re.search(r'[\\"]|#[{@$]', text) else text


def _heredoc(scan: Scan, node: Node) -> bool:
    """The tree has a heredoc's body wherever the next line falls, often outside the statement that it belongs to."""
    scan.add(node, scan.text(node))
    root = node
    while root.parent:
        root = root.parent
    position = scan.source.data.find(b"\n", node.end_byte)
    body = root.descendant_for_byte_range(position + 1, position + 1)
    while body and body.type != "heredoc_body":
        body = body.parent
    while body and body.type == "heredoc_body":  # one line can start several
        scan.visit_elsewhere(body)
        body = body.next_sibling
    return True


def _without_parentheses(scan: Scan, node: Node) -> bool:
    """`puts(x)` is `puts x`, and `cart.total()` is `cart.total`. But `super()` is not `super`."""
    may_go = node.parent and (node.type != "argument_list" or node.parent.child_by_field_name("receiver"))
    if may_go and not node.named_child_count:
        return spellings.only(scan, node)
    start = len(scan.words)
    scan.visit_children(node)
    if node.children[0].type != "(":
        scan.words[start:] = ["(", *scan.words[start:], ")"]
    return True


def _pair(scan: Scan, node: Node) -> bool:
    """`:a => x` is `a: x`, and `a:` alone is `a: a`."""
    key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
    if key is None or key.type not in ("hash_key_symbol", "simple_symbol"):
        return False
    name = scan.spelling(key).lstrip(":")
    for child in node.children:
        if child == key:
            scan.add(child, Name("label", name), ":", *([] if value else [Name("variable", name)]))
        elif child == value:
            scan.visit(child)
        else:
            scan.skip(child)
    return True


def _modifier(scan: Scan, node: Node) -> bool:
    """`a if b` is `if b then a end`. With `begin … end while b`, the body runs first."""
    body, keyword, condition = node.children[0], node.children[1], node.children[-1]
    if body.start_point[0] != keyword.start_point[0] or body.type == "begin":
        return False
    scan.visit_modified(body, keyword, condition, _MODIFIERS[node.type])
    return True


def _else(scan: Scan, node: Node) -> bool:
    """The `else` of a `case` is its last label."""
    if not spellings.is_under(node, "case", "case_match"):
        return False
    scan.visit_as(node, "case")
    return True


def _words(scan: Scan, node: Node) -> bool:
    """`%w[a b]` is `["a", "b"]`, and `%i[a b]` is `[:a, :b]`."""
    items = node.named_children
    if not all(re.fullmatch(r"[\w./:-]+", scan.text(item)) for item in items):
        return False
    scan.add(node.children[0], "[")
    for item in items:
        if node.type == "symbol_array":
            scan.add(item, f":{scan.text(item)}")
        else:
            scan.add_text(item.start_byte, item.end_byte, f'"{scan.text(item)}"')
        scan.words += [] if item == items[-1] else [","]
    scan.add(node.children[-1], "]")
    return True


def _margin(scan: Scan, node: Node) -> int:
    """A heredoc that starts with `<<~` loses its shared indentation."""
    text = scan.source.text
    opening = text[text.rfind("\n", 0, node.start_byte) + 1 : node.start_byte]
    is_squiggly = node.type == "heredoc_body" and "<<~" in opening and opening.count("<<") == opening.count("<<~")
    return spellings.margin(scan.text(node), with_last_line=False) if is_squiggly else 0


def _reflects_on(statement: Statement, name: str) -> bool:
    """`:size` can name the method `size` anywhere, and `@size` in `attr_reader :size`."""
    bare = name.lstrip("@")
    makes_accessors = any(word.text.startswith("attr_") for word in names(statement.key))
    return f":{bare}" in statement.key and (bare == name or makes_accessors)


_GRAMMAR = Grammar(
    "tree_sitter_ruby.language",
    blocks=types("body_statement block_body then do"),
    roles=table(
        {
            "if": "if",
            "unless": "unless",
            "else-if": "elsif",
            "else": "else",
            "loop": "while until for",
            "switch": "case case_match",
            "case": "when in_clause",
            "plain": "begin",
            "catch": "rescue",
            "finally": "ensure",
            "ternary": "conditional",
            "default-value": "optional_parameter",
            "macro": "if_modifier unless_modifier while_modifier until_modifier rescue_modifier",
            "function": "method singleton_method",
            "closure": "block do_block",
            "class": "class module singleton_class",
            "declaration": "uninterpreted",
        }
    ),
    header_ends=table({"begin": "begin", "ensure": "ensure", "else": "else", "=": "method singleton_method"}),
    comments=types("comment heredoc_body"),
    delimiters=types("{ } do end"),
    strings=types("string regex string_array symbol_array subshell delimited_symbol character"),
    interpolations=types("interpolation"),
    requote=_requote,
    margin=_margin,
    short_circuits=types("&& || and or &. ||= &&="),
    respellings={"integer": spellings.number},
    rewrites={
        "heredoc_beginning": _heredoc,
        "argument_list": _without_parentheses,
        "method_parameters": _without_parentheses,
        "pair": _pair,
        "else": _else,
        "string_array": _words,
        "symbol_array": _words,
        "chained_string": spellings.adjacent_strings,
        "return": spellings.last_return("method", "singleton_method"),
        "parenthesized_statements": spellings.inside("if", "elsif", "unless", "while", "until", *_MODIFIERS),
        **dict.fromkeys(_MODIFIERS, _modifier),
    },
    variables=types("identifier constant"),
    members=types("instance_variable"),
    definitions={"assignment": "left", "exception_variable": "*", "for": "pattern"},
    parameters=table({"*": "method_parameters block_parameters lambda_parameters"}),
    patterns=table(
        {
            "*": "left_assignment_list destructured_parameter",
            "name": "optional_parameter keyword_parameter splat_parameter hash_splat_parameter block_parameter",
        }
    ),
)

RUBY = Language(
    SyntaxReader(_GRAMMAR),
    Conventions(
        # Elsewhere the content decides, since `app/models/lab_test.rb` is a model.
        tests=r"(?:^|/)(?:spec|test)/(?:.*_(?:spec|test)|(?:support|factories)/.*|\w+_helper)\.rb$",
        generated=r"_pb\.rb$|(?:^|/)db/\w*schema\.rb$",
        package_tests=r"(?:spec|features)/",
        package_support=r"db/(?:migrate/|seeds)|config/|ext/.*extconf\.rb$",
        ecosystem="ruby",
        benchmark_source=r"^Benchmark\.(?:ips|bm|bmbm)\b",
        test_source=r"^\s*(?:RSpec\.|describe[ (]|require.*\b(?:spec|test|rails)_helper)"
        r"|< (?:Minitest|[\w:]+TestCase)",
    ),
    Positions(length="entries"),
    Names(
        lambda statement: "rest-of-function",
        dynamic=True,
        keyword_arguments=True,
        calls_are_methods=True,
        constructors=("initialize",),
        reserved=r"__\w+__",
        indirect_access=r"\bbinding\b|\beval\b",
        reflects_on=_reflects_on,
    ),
    comment_mark="#",
    lists_only_loaded_files=True,
    # .resultset.json keeps the lines that SimpleCov's formatters leave out.
    markers=Markers(ranges=[_NOCOV]),
)
