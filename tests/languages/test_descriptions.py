"""A misspelt node type in a language's description would match nothing, and nothing else would show it."""

import pytest

from covbot.languages.registry import language_of
from covbot.languages.syntax.grammar import Grammar
from covbot.languages.syntax.reader import _parser

# Extensions that share one description. What it names has to exist in one of their grammars.
FAMILIES = ["js", "ts tsx js", "go", "java", "kt", "scala", "rs", "c cpp", "cs", "rb", "php", "swift"]
NAME_TYPES = """blocks roles header_ends header_parts wrappers simple comments annotations erased parentheses delimiters
    strings interpolations rewrites variables members labelled definitions parameters patterns"""


@pytest.mark.parametrize("family", FAMILIES)
def test_a_description_names_only_what_its_grammar_has(family):
    grammars = [language_of(f"a.{extension}").reader.grammar for extension in family.split()]
    languages, grammar = [_parser(found.module).language for found in grammars], grammars[0]
    known = {one.node_kind_for_id(number) for one in languages for number in range(one.node_kind_count)}
    fields = {one.field_name_for_id(number + 1) for one in languages for number in range(one.field_count)}
    own = [name for name in NAME_TYPES.split() if getattr(grammar, name) is not Grammar._field_defaults.get(name)]
    named = {kind for name in own for kind in getattr(grammar, name)}.union(
        " ".join(grammar.header_ends.values()).split()
    )
    assert named - known == set()
    places = {*grammar.definitions.values(), *grammar.parameters.values(), *grammar.patterns.values()}
    assert places - fields - {"*", "0"} == set()
    assert grammar.comments & known
