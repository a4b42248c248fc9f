"""A file that cannot be used is refused with its name, the place and the remedy, and never with another exception."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from covbot.errors import SettingsError
from covbot.settings.codecov import translate


def refusal(text):
    with pytest.raises(SettingsError) as caught:
        translate(text, "dev/codecov.yml")
    assert str(caught.value).startswith("dev/codecov.yml")
    return str(caught.value)


def test_the_message_has_the_line_the_key_the_value_and_the_remedy():
    assert refusal("coverage:\n  status:\n    patch:\n      default:\n        target: high\n") == (
        'dev/codecov.yml, line 5: coverage.status.patch.default.target is "high". '
        "Give auto, or a percentage from 0 to 100 such as 80 or 79.5%."
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("target", value) for value in ("101", "-1", "'79,5'", "yes", ".nan", "1e999999999", "[80]", "''")],
        ("threshold", "auto"),
        ("informational", "maybe"),
        ("enabled", "2"),
        ("if_not_found", "fail"),
        ("removed_code_behavior", "true"),
        ("paths", "{src: yes}"),
        ("flags", '["a\\nb"]'),
    ],
)
def test_a_gate_never_changes_silently(key, value):
    text = f"coverage: {{status: {{project: {{core: {{{key}: {value}}}}}}}}}"
    assert f"coverage.status.project.core.{key}" in refusal(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("just words", "the whole file"),
        ("- a\n- b\n", "the whole file is a list"),
        ("coverage: 80", 'coverage is "80"'),
        ("coverage: {status: {patch: 80}}", 'coverage.status.patch is "80"'),
        ("coverage: {status: {patch: {target: 80}}}", "Indent it under coverage.status.patch.default"),
        ('coverage: {status: {patch: {"a\\nb": on}}}', "cannot name a check"),
        ("coverage: {precision: 1.5}", "coverage.precision"),
        ("coverage: {round: floor}", "down, up, nearest"),
        ("comment: never", "true, false"),
        ("comment: {require_changes: coverage_drop OR}", "comment.require_changes"),
        ("fixes: [old/]", "old/::new/"),
        ("fixes:\n  - old/::\n", "a rule in quotes"),
        ("flag_management: {individual_flags: [{paths: [a]}]}", "individual_flags[0].name is missing"),
        ("flag_management: {default_rules: {statuses: [{target: 5}]}}", "statuses[0].type is missing"),
        ("component_management: {individual_components: [{paths: [a]}]}", "component_id is missing"),
        ("component_management: {individual_components: [{component_id: a, flag_regexes: ['(']}]}", "regular"),
        ("coverage:\n  status:\n   patch: on\n  - x\n", "line 4: this is not valid YAML"),
        ("coverage:\n\tprecision: 2\n", "spaces, not tabs"),
        ("coverage:\n  precision:\xa02\n  round: up\n", "Line 2 has a no-break space"),
        ("```yaml\ncomment: off\n```\n", "Markdown fence"),
        ("ignore:\n  - **/gen/*.py\n", "Put quotes around"),
        ("ignore:\n  - *_test\n", "Put quotes around"),
        ("ignore:\n  - !src/keep.py\n", "Put quotes around"),
        ("comment: off\n---\ncomment: on\n", "line 3: a second YAML document"),
        ("comment: {<<: 5}", "<< merges"),
        ("[a]: 1", "a key must be a name"),
        ("comment: \x00", "UTF-8"),
        ("ignore: &all [*all]", "no anchor"),
    ],
)
def test_refusals(text, words):
    assert words in refusal(text)


@pytest.mark.parametrize(
    "rest",
    [
        "component_management: {individual_components: [{component_id: api, statuses: [{type: patch}]}]}",
        "flag_management: {individual_flags: [{name: pi, statuses: [{type: patch, name_prefix: a}]}]}",
    ],
)
def test_a_gate_name_is_used_once(rest):
    message = refusal(f"coverage: {{status: {{patch: {{api: on}}}}}}\n{rest}")
    assert "line 2" in message
    assert "a second gate named patch/api; the first is on line 1" in message


def test_two_statuses_of_every_flag_need_a_prefix():
    assert "name_prefix" in refusal("flag_management: {default_rules: {statuses: [{type: patch}, {type: patch}]}}")


def test_a_syntax_error_quotes_no_token():
    assert "0b7e" not in refusal("codecov:\n  token: 0b7e-upload: x\n")


def test_limits():
    assert "characters" in refusal("# padding\n" * 60_000)
    assert "nested" in refusal("[" * 30 + "]" * 30)
    assert "nest" in refusal("[" * 100_000)
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert "aliases" in refusal(laughs)
    shared = ", ".join(["x"] * 1000)
    heirs = ", ".join(f"{{component_id: c{n}}}" for n in range(1000))
    rules = f"component_management: {{default_rules: {{paths: [{shared}]}}, individual_components: [{heirs}]}}"
    assert "too many rules" in refusal(rules)


EVERY_KEY = """\
codecov: {notify: {after_n_builds: 2}}
coverage:
  precision: 1
  round: up
  status:
    default_rules: {flag_coverage_not_uploaded_behavior: pass}
    changes: true
    project:
      core: &core
        {target: 80, threshold: 1%, paths: [src], flags: [a], branches: [main], informational: no, if_not_found: error}
    patch: {default: {<<: *core, only_pulls: yes, enabled: yes}}
ignore: ["**/gen/*"]
fixes: ["a/::b/"]
parsers: {go: {partials_as_hits: yes}}
comment: {layout: "diff, files", require_changes: coverage_drop, behavior: new, hide_project_coverage: no}
github_checks: {annotations: no}
flags: {a: {paths: [a], ignore: [b], carryforward: yes, joined: yes}}
flag_management:
  default_rules: {statuses: [{type: patch, name_prefix: x}]}
  individual_flags: [{name: b}]
component_management:
  default_rules: {flag_regexes: [a]}
  individual_components: [{component_id: c, name: d, paths: [c], statuses: [{type: project}]}]
"""
PATTERNS = st.text("*?[]!^$\\()|+{}.,-/:a1", max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.binary(max_size=4) | st.text() | PATTERNS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4) | st.integers(), inner, max_size=3),
    max_leaves=6,
)


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


def translates_or_refuses(text):
    try:
        translation = translate(text, "codecov.yml")
    except SettingsError as error:
        said = [str(error)]
        assert said[0].startswith("codecov.yml")
    else:
        said = [*translation.carried, *translation.dropped, *(notice.message for notice in translation.notices)]
        found = translation.settings
        for function in filter(None, [found.ignore, *found.path_map, *(gate.branches for gate in found.gates)]):
            function("../src/a1.py")
    assert all(sentence.isprintable() for sentence in said)


def test_the_sample_with_every_key_is_valid():
    assert translate(EVERY_KEY, "codecov.yml").notices == ()


@given(st.data())
def test_any_value_under_any_key(data):
    document = yaml.safe_load(EVERY_KEY)
    holder, key = data.draw(st.sampled_from(slots(document)))
    holder[key] = data.draw(VALUES)
    translates_or_refuses(yaml.safe_dump(document, sort_keys=False))


@given(PATTERNS)
def test_any_pattern(pattern):
    status = {"patch": {"default": {"branches": [pattern]}}}
    document = {"ignore": [pattern], "fixes": [f"{pattern}::{pattern}"], "coverage": {"status": status}}
    translates_or_refuses(yaml.safe_dump(document))


@given(st.integers(0, len(EVERY_KEY)), st.integers(0, 30), st.text("&*!<:-?[]{}'\"\\%#|>\n\t a0") | st.text())
def test_any_damage_to_the_text(start, length, inserted):
    translates_or_refuses(EVERY_KEY[:start] + inserted + EVERY_KEY[start + length :])
