"""C and C++."""

import re
from functools import lru_cache

from tree_sitter import Node

from covbot.languages.exclusions import LCOV_MARKERS
from covbot.languages.language import Conventions, Files, Language, Names, Positions
from covbot.languages.outline import Text
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan, tokens_of
from covbot.languages.tokens import by_tokens
from covbot.model.paths import ancestors, folder, join

_MACRO = rb"_*[A-Z][A-Z\d_]{2,}+\b"
_DECORATIONS = rb"(?m)" + rb"|".join(
    [
        rb"^[ \t]*+(?:class|struct) (%b)(?= \w+ *(?:final\b|[:{]|$))" % _MACRO,  # class API Cart {
        rb"^((?=\w*[A-Z]{3})\w++\()[\w *]++(\))(?= \w+\()",  # API(int) total(
        rb"^[ \t]*+(?:(?:static|extern|inline|virtual) )*+(%b)(?= (?!const \*)[\w:<>]++[ *&]++[\w *&:]+\()"
        % _MACRO,  # API int total(
        rb"^(?:(?:static|extern|inline|const) )*+(?!struct|enum|union)\w++[ *]++(%b)(?= \w+\()"
        % _MACRO,  # int WINAPI total(
        rb"^[ \t]*+\w[\w *]*+\((%b)(?= \*\w+\)\()" % _MACRO,  # int (WINAPI *total)(
        rb"^[ \t]*+#[ \t]*+if 0[ \t]*+(?:/[/*].*+)?\r?\n((?:(?![ \t]*+#).*+\n)++)(?=[ \t]*+#[ \t]*+e[nl])",  # #if 0
        rb"^[ \t]*+(Q_OBJECT|Q_GADGET|\w*(?:BEGIN|END)_(?:NAMESPACE|DECLS))[ \t]*$",
    ]
)
# A call, a string that may become an object, or a range to iterate over. A macro's name is in capitals, and it may
# hide conditions of its own.
_MAY_THROW = r'(?!.*\b[A-Z][A-Z_\d]+\().*(?:\b(?!if\b|while\b|for\b)\w+>?\(|"|<<| : )'


def _qualified_name(scan: Scan, node: Node) -> bool:
    """`int Cart::total() { … }` defines `total`. Its words are read in the usual way."""
    declarator = node.parent if spellings.is_under(node, "function_declarator") else None
    if declarator and spellings.is_under(
        declarator, "function_definition", "pointer_declarator", "reference_declarator"
    ):
        scan.defines.append(scan.spelling(node).rpartition("::")[2].strip())
    return False


def _macro_body(scan: Scan, node: Node) -> bool:
    scan.add(node, Text(" ".join(tokens_of(scan.text(node)))))
    return True


def _parentheses(scan: Scan, node: Node) -> bool:
    """A macro pastes its argument as text, so `SQUARE((a + 1))` is not `SQUARE(a + 1)`."""
    around = node.parent
    while around and around.type.endswith(("_expression", "argument_list")):
        if around.type == "call_expression" and _may_be_macro(scan, around.children[0]):
            scan.words.append("parenthesised")
            break
        around = around.parent
    return False


def _may_be_macro(scan: Scan, callee: Node) -> bool:
    """A name in capitals, or one that this file defines as a macro."""
    name = scan.text(callee)
    return callee.type == "identifier" and (name.isupper() or name in _macros(scan.source.text))


@lru_cache(maxsize=2)
def _macros(text: str) -> set[str]:
    return set(re.findall(r"#[ \t]*define[ \t]+(\w+)\(", text))


def _is_cmake_test(path: str, files: Files) -> bool:
    """Whether it is the only source of a program that CMake runs as a test and does not install.

    A program with several sources often compiles the code under test beside its tests.
    """
    for place in (*ancestors(folder(path)), ""):
        if join(place, "CMakeLists.txt") not in files.paths:
            continue
        script = re.sub(r"#.*", "", "\n".join(files.lines(join(place, "CMakeLists.txt"))))
        own = path[len(place) :].lstrip("/")
        for target, sources in re.findall(r"(?i)\badd_executable\s*\(\s*([^\s)]+)\s+([^)]*)\)", script):
            listed = [re.sub(r"^\$\{\w*SOURCE_DIR\}/", "", name.strip('"')) for name in sources.split()]
            named = rf"\s*\([^)]*(?<![\w./-]){re.escape(target)}(?![\w./-])"
            is_test = re.search(rf"(?i:add_test|\w+_discover_tests){named}", script)
            if own in listed and is_test and not re.search(rf"(?i:install){named}", script):
                has_main = any(re.match(r"\s*(?:int\s+)?main\s*\(", line) for line in files.lines(path))
                return len(listed) == 1 or has_main
    return False


def _without_decorations(source: bytes) -> bytes:
    """Blanks the macros that only decorate a declaration, which the parser would take for its type or its name.

    What `#if 0` turns off goes too, since it need not be C.
    """

    def blank(found: re.Match[bytes]) -> bytes:
        text = bytearray(found[0])
        for start, stop in (found.span(group) for group, macro in enumerate(found.groups(), 1) if macro):
            text[start - found.start() : stop - found.start()] = re.sub(rb"[^\n]", b" ", source[start:stop])
        return bytes(text)

    return re.sub(_DECORATIONS, blank, source)


_C = Grammar(
    "tree_sitter_c.language",
    blocks=types("compound_statement declaration_list field_declaration_list"),
    roles=table(
        {
            "if": "if_statement",
            "else": "else_clause",
            "loop": "for_statement for_range_loop while_statement do_statement",
            "switch": "switch_statement",
            "case": "case_statement",
            "plain": "try_statement",
            "catch": "catch_clause",
            "ternary": "conditional_expression",
            "default-value": "optional_parameter_declaration",
            "macro": "preproc_function_def",
            "function": "function_definition",
            "closure": "lambda_expression",
            "class": "class_specifier struct_specifier union_specifier",
            "declaration": "preproc_include preproc_call using_declaration alias_declaration access_specifier",
            "group": "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef namespace_definition "
            "linkage_specification",
        }
    ),
    header_ends=table(
        {
            "parenthesized_expression condition_clause": "if_statement while_statement",
            ")": "for_statement for_range_loop",
            "do": "do_statement",
            ":": "case_statement",
        }
    ),
    wrappers=types("template_declaration labeled_statement"),
    simple=types("expression_statement return_statement declaration"),
    for_parser=_without_decorations,
    annotations=types("attribute_declaration"),
    inert=types("nodiscard maybe_unused deprecated noreturn fallthrough likely unlikely"),
    strings=types("string_literal raw_string_literal char_literal"),
    short_circuits=types("&& || and or"),
    respellings={"number_literal": spellings.number},
    rewrites={
        "concatenated_string": spellings.adjacent_strings,
        "qualified_identifier": _qualified_name,
        "parenthesized_expression": _parentheses,
        "preproc_arg": _macro_body,
    },
    members=types("field_identifier"),
    definitions=table(
        {
            "declarator": "declaration field_declaration for_range_loop type_definition",
            "name": "enumerator preproc_def preproc_function_def",
        }
    ),
    parameters=table({"declarator": "parameter_declaration optional_parameter_declaration"}),
    patterns=table({"declarator": "init_declarator pointer_declarator array_declarator", "0": "reference_declarator"}),
)

_CONVENTIONS = Conventions(
    tests=r"[_.-](?:unit)?tests?\.\w+$|[a-z]Tests?\.(?:cc|cpp|cxx|m|mm)$|(?:^|/)unit_?tests?/",
    generated=r"\.pb(?:-c)?\.\w+$|(?:^|/)(?:moc|qrc)_[^/]*$",
    package_support=r"(?:cmake|deps|extern|external|contrib|subprojects)/",
    ecosystem="c",
    benchmark_source=r"#\s*include\s*[<\"](?:benchmark/benchmark|nanobench)\.h",
    test_source=r"^\s*(?:TEST|TEST_[FP]|TEST_CASE|BOOST_AUTO_TEST_CASE|START_TEST|RUN_TEST)\s*\("
    r"|#\s*include\s*[<\"](?:gtest|gmock|catch|doctest|cmocka|unity|check\.h|criterion|XCTest)",
    registered_as_test=_is_cmake_test,
)

_POSITIONS = Positions(line_directive=r"^[ \t]*#[ \t]*(?:line[ \t]|\d)", blank_rows=True, macros_rename=True)

C = Language(
    SyntaxReader(_C),
    _CONVENTIONS,
    _POSITIONS,
    Names(unevaluated="sizeof"),
    has_preprocessor=True,
    code_only_in_functions=True,
    markers=LCOV_MARKERS,
)
# A header can be in either language.
CPP = C._replace(reader=SyntaxReader(_C._replace(module="tree_sitter_cpp.language"), _C), may_throw=_MAY_THROW)
# Objective-C and CUDA, which neither grammar reads.
DIALECT = by_tokens("c")._replace(conventions=_CONVENTIONS, positions=_POSITIONS, has_preprocessor=True)
