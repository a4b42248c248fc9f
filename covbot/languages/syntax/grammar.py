"""What the walker needs to know about one tree-sitter grammar. The texts here are that grammar's node types."""

from collections.abc import Callable, Mapping, Set
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple, TypeVar

from tree_sitter import Language, Node

from covbot.languages.outline import NameKind, Word, shared_name
from covbot.languages.syntax.scan import Scan
from covbot.model.memo import Memo

T = TypeVar("T")

Role = Literal[
    "if",
    "unless",
    "loop",
    "switch",
    "ternary",
    "default-value",  # a parameter, which is a condition if it has an `=`
    "macro",  # code that the grammar does not take apart, and that may hold conditions
    "function",
    "closure",
    "class",
    "plain",  # has a block that always runs, as `try` does
    # Each of these is a statement of its own, although the tree has it inside another.
    "case",
    "else",
    "else-if",
    "catch",
    "finally",
    # These are whole statements that never run.
    "declaration",
    "field",  # one without a value: a row on its line is that of an accessor which a compiler wrote
    "group",  # its statements count as if it were not there: a namespace, or `#ifdef`
]
CLAUSES: Set[str] = frozenset({"else", "else-if", "catch", "finally"})

# Adds a node's words to the scan in a way of its own. Returns False to leave the node to the usual way.
Rewrite = Callable[[Scan, Node], bool]


def types(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(groups: Mapping[T, str]) -> dict[str, T]:
    """`{"loop": "for while"}` as `{"for": "loop", "while": "loop"}`"""
    return {kind: value for value, kinds in groups.items() for kind in kinds.split()}


class Grammar(NamedTuple):
    module: str  # the wheel's, as in `tree_sitter_go.language`

    # Structure
    blocks: Set[str]  # their named children are statements
    roles: Mapping[str, Role]
    # Where a body needs no block: the types of the child that ends the header, after which the body comes.
    header_ends: Mapping[str, str] = {}
    header_parts: Set[str] = frozenset()  # still part of the header, although they come after its end
    wrappers: Set[str] = frozenset()  # statements that take the role of their last child, as `export` does
    simple: Set[str] = frozenset()  # statements that hold no others unless they have a `{`, and can be read later
    # A statement's role, where its type alone does not tell.
    role_of: Callable[[Node], Role | None] | None = None
    # A function's name, given what its `name` field or its variable says, which may be nothing.
    name_of: Callable[[Node, str], str] | None = None
    # The source with blanks in place of what would mislead the parser.
    for_parser: Callable[[bytes], bytes] | None = None
    # Whether this statement marks the next one as test code.
    marks_test: Callable[[Node], bool] | None = None
    # Whether this statement, outside any block, is test code itself.
    is_test: Callable[[Node], bool] | None = None

    # Words
    comments: Set[str] = types("comment line_comment block_comment multiline_comment")
    annotations: Set[str] = frozenset()  # are no code, so they are left out of the key
    inert: frozenset[str] = frozenset()  # the names of those that do nothing at run time
    erased: Set[str] = frozenset()  # types, which leave no trace in the code that runs
    parentheses: Set[str] = types("parenthesized_expression")  # the tree shows the grouping without them
    delimiters: Set[str] = types("{ }")  # of a body
    strings: Set[str] = frozenset()
    interpolations: Set[str] = frozenset()  # code inside a string
    # A string's text in one style of quotes.
    requote: Callable[[str], str] | None = None
    # How much of each line's indentation is no part of a long string's value.
    margin: Callable[[Scan, Node], int] | None = None
    concatenation: str = ""  # the operator with which formatters split a long string
    short_circuits: Set[Word] = types("&& ||")
    # For a token whose word follows from its text alone, such as a number: its one spelling.
    respellings: Mapping[str, Callable[[str], str]] = {}
    rewrites: Mapping[str, Rewrite] = {}

    # Names
    variables: Set[str] = types("identifier type_identifier")
    members: Set[str] = frozenset()
    labelled: Set[str] = frozenset()  # may start with a label: the `n` of `f(n: 1)`
    # Which child holds the names that a node introduces: a field's name, `*` for all children, or `0` for the first.
    definitions: Mapping[str, str] = {}
    parameters: Mapping[str, str] = {}
    patterns: Mapping[str, str] = {}  # where to look further, if that child is no name itself

    def __hash__(self) -> int:
        """A tuple that holds dicts has no hash, and what is worked out from a grammar is cached by it."""
        return hash(self.module)


class NodeType:
    """What a grammar says about one type of node, gathered so that one lookup tells it all."""

    __slots__ = "groups", "is_clause", "is_ordinary", "name", "rewrite", "words"

    def __init__(self, name: str, is_named: bool, grammar: Grammar) -> None:
        self.name, self.rewrite = name, grammar.rewrites.get(name)
        self.is_clause = is_named and grammar.roles.get(name) in ("case", *CLAUSES)
        # The tree shows how its operands are grouped, so the key must show that too.
        self.groups = name.endswith(("_expression", "binary", "unary", "conditional"))
        name_kind: NameKind | None = None
        if name in grammar.variables:
            name_kind = "variable"
        elif name in grammar.members:
            name_kind = "member"
        set_aside = grammar.comments, grammar.annotations, grammar.blocks, grammar.roles
        respelt = grammar.erased, grammar.strings, {"ERROR"}
        noted = grammar.definitions, grammar.parameters, grammar.parentheses, grammar.labelled, grammar.respellings
        is_plain = not any(name in table for table in (*set_aside, *respelt))
        # With children, and where no rewrite applies, its words are theirs and nothing else needs noting.
        self.is_ordinary = is_plain and not name_kind and not any(name in table for table in noted)

        def word_for(text: str) -> Word | None:
            is_usual = text and text.isascii() and "\n" not in text and text not in grammar.short_circuits
            if self.rewrite or not is_plain or not is_usual:
                return None
            return shared_name(name_kind, text) if name_kind else grammar.respellings.get(name, str)(text)

        # Without children: its word by its text, or None if there is more to it than one word.
        self.words = Memo(word_for)


@cache
def node_types(grammar: Grammar) -> Mapping[int, NodeType]:
    """By a node's `kind_id`, which is quicker to get than its `type`."""
    language = language_in(grammar.module)
    return Memo(lambda id: NodeType(language.node_kind_for_id(id) or "", language.node_kind_is_named(id), grammar))


@cache
def language_in(module: str) -> Language:
    name, _, function = module.partition(".")
    return Language(getattr(import_module(name), function)())
