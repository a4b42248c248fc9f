"""Go."""

import re

from tree_sitter import Node

from covbot.languages.language import Binding, Conventions, Files, Language, Markers, Names, Positions
from covbot.languages.outline import Name
from covbot.languages.syntax import spellings
from covbot.languages.syntax.grammar import Grammar, table, types
from covbot.languages.syntax.reader import SyntaxReader
from covbot.languages.syntax.scan import Scan
from covbot.model.paths import ancestors, folder, join

_TEST_FILE = "_test.go"
_IMPORT = r'(?m)^(?:import)?[ \t]++(?:(\w++) ++)?"([\w./-]++)"[ \t]*+(?://.*)?$'


def _name(node: Node, name: str) -> str:
    """A method's name starts with its receiver's type, and a closure takes the name of its variable."""
    if receiver := node.child_by_field_name("receiver"):
        found = re.search(r"(\w+)\s*(?:\[.*\])?[\s,]*\)$", (receiver.text or b"").decode(errors="replace"))
        return f"{found[1]}.{name}" if found else name
    holder = node.parent.parent if node.parent and node.parent.child_count == 1 else None
    if holder and holder.type in ("var_spec", "short_var_declaration"):
        return (holder.children[0].text or b"").decode(errors="replace")
    return name


def _assignment(scan: Scan, node: Node) -> bool:
    """`_, _ = f()` is `f()`."""
    left, right = node.children[0], node.children[-1]
    is_call = [child.type for child in right.children] == ["call_expression"]
    return is_call and not scan.text(left).strip("_, ") and spellings.only(scan, node, right)


def _range(scan: Scan, node: Node) -> bool:
    """`i, _ := range a` is `i := range a`, and `_ = range a` is `range a`."""
    start, blank = len(scan.words), Name("variable", "_")
    scan.visit_children(node)
    if scan.words[start + 1 : start + 3] == [",", blank]:
        del scan.words[start + 1 : start + 3]
    if scan.words[start : start + 2] == [blank, "="]:
        del scan.words[start : start + 2]
    return True


def _slice(scan: Scan, node: Node) -> bool:
    """`a[1:len(a)]` is `a[1:]`."""
    scan.visit_children(node)
    end = node.child_by_field_name("end")
    if end and scan.text(end) == f"len({scan.text(node.children[0])})" and not node.child_by_field_name("capacity"):
        colon = max(index for index, word in enumerate(scan.words) if word == ":")
        del scan.words[colon + 1 : -2]
    return True


def _element(scan: Scan, node: Node) -> bool:
    """`[]T{T{1}}` is `[]T{{1}}`."""
    outer = node.parent
    while outer and outer.type in ("literal_element", "keyed_element", "literal_value"):
        outer = outer.parent
    if not outer or outer.type != "composite_literal":
        return False
    element = outer.children[0].child_by_field_name("element") or outer.children[0].child_by_field_name("value")
    is_repeated = element is not None and scan.text(element) == scan.text(node.children[0])
    return is_repeated and spellings.only(scan, node, node.children[-1])


def _integer(text: str) -> str:
    """`0644` is `0o644`."""
    return spellings.number(text).replace("0o", "0")


def _imaginary(text: str) -> str:
    """`0012i` is `12i`."""
    return re.sub(r"^0+(?=\d+i$)", "", spellings.number(text))


def _for_header(scan: Scan, node: Node) -> bool:
    """`for ; a; {` is `for a {`, and `for ;; {` is `for {`."""
    has_more = node.child_by_field_name("initializer") or node.child_by_field_name("update")
    return not has_more and spellings.only(scan, node, *scan.parts(node))


def _any(scan: Scan, node: Node) -> bool:
    """`interface{}` is `any`."""
    if not node.named_child_count:
        scan.add(node, Name("variable", "any"))
    return not node.named_child_count


def _is_test_helper(path: str, files: Files) -> bool:
    """An internal package with no tests of its own, which only other packages' tests import."""
    if "/internal/" not in f"/{path}" or _has_own_tests(path, files):
        return False
    importers = _importers(path, files)
    return bool(importers) and all(other.endswith(_TEST_FILE) for other in importers)


def _has_unmeasured_callers(path: str, files: Files) -> bool:
    """Without `-coverpkg`, a package is measured by its own tests alone."""
    importers = _importers(path, files)
    if not _has_own_tests(path, files):
        return bool(importers)
    return any(other.endswith(_TEST_FILE) for other in importers)


def _has_own_tests(path: str, files: Files) -> bool:
    return any(other.endswith(_TEST_FILE) for other in files.beside(path))


def _importers(path: str, files: Files) -> list[str]:
    """The files of other folders that import this file's package."""
    root = next((place for place in ancestors(folder(path)) if join(place, "go.mod") in files.paths), "")
    manifest = join(root, "go.mod")
    module = manifest in files.paths and re.search(r'(?m)^module\s+"?([^\s"]+)', "\n".join(files.lines(manifest)))
    if not module:
        return []
    package = f"{module[1]}/{folder(path)[len(root) :].lstrip('/')}".rstrip("/")
    return [other for other in files.holding(f'"{package}"', ".go") or () if folder(other) != folder(path)]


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
    name_of=_name,
    strings=types("interpreted_string_literal raw_string_literal rune_literal"),
    concatenation="+",
    respellings={"int_literal": _integer, "float_literal": spellings.number, "imaginary_literal": _imaginary},
    rewrites={
        "assignment_statement": _assignment,
        "range_clause": _range,
        "slice_expression": _slice,
        "composite_literal": _element,
        "for_clause": _for_header,
        "interface_type": _any,
    },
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


def _bindings(text: str) -> dict[str, Binding]:
    """Only imports: any other name may be from another file of the package. A hosted one is known by its last word."""
    found = {"*": Binding("", "")}
    for alias, path in re.findall(_IMPORT, text.partition("\nfunc ")[0]):
        package = path.rpartition("/")[2]
        found[alias or package] = Binding(package if "." in path else path, "")
    return found


GO = Language(
    SyntaxReader(_GRAMMAR),
    Conventions(
        tests=r"_test\.go$",
        generated=r"\.pb(?:\.\w+)?\.go$|(?:^|/)zz_generated[^/]*$",
        support=r"(?:^|/)[_.][^/]*/",  # the go command passes over these folders
        package_support=r"(?:magefile|tools)\.go$|magefiles/",
        ecosystem="go",
        test_hint="test|mock|fixture",  # as in `httptest`
        registered_as_test=_is_test_helper,
        test_source=r"\*testing\.[TBF]\b|\btesting\.TB\b",
    ),
    Positions(columns="blocks", line_directive=r"^//line |/\*line "),
    Names(bindings=_bindings),
    code_only_in_functions=True,
    has_unmeasured_callers=_has_unmeasured_callers,
    markers=Markers(block=r"coverage-ignore\b"),  # https://github.com/vladopajic/go-test-coverage
)
