"""What the settings of the JavaScript and Ruby tools leave out."""

import json

import pytest

from covbot.reports.left_out import ToolSettings
from tests.support.project import Project, lcov

JEST_SCRIPT = """// collectCoverageFrom: ['nothing'],
module.exports = {
  collectCoverageFrom: [
    'src/**/*.{js,jsx}', /* the entry point only starts a server */ '!src/main.js',
  ],
  coveragePathIgnorePatterns: ["<rootDir>/src/old/", '\\\\.gen\\\\.js$', ...more],
};
"""
VITEST = """export default defineConfig({
  test: {
    include: ['test/**'],
    coverage: { include: ['src'], exclude: [...defaults.exclude, '**/*.d.ts', 'src/cli/**', 'src/**.mock.ts'] },
  },
})
"""
NEST = {
    "scripts": {"jest": "jest"},
    "devDependencies": {"jest": "^29"},
    "jest": {"rootDir": "src", "collectCoverageFrom": ["**/*.(t|j)s", "!main.ts"]},
}
SIMPLECOV = """SimpleCov.start do
  add_filter "/lib/tasks/"
  add_filter ['old_', "lib/cli.rb"]
  add_filter %w[script/ bin/]
  # add_filter "lib/post"
  add_filter { |file| file.lines.count < 5 }
end
"""
# The settings, the files that they leave out, and those that they do not.
SETTINGS = {
    "Jest's script": (
        {"jest.config.js": JEST_SCRIPT},
        "tools/a.js src/main.js src/old/a.js src/a.gen.js src/a.ts",
        "src/a.js src/b/c.jsx src/b/src/old/a.js src/agen.js tools/a.rb tools/a.go",
    ),
    "Jest's key, with a root": ({"package.json": json.dumps(NEST)}, "src/main.ts src/a.tsx", "src/a.ts src/b/main.ts"),
    "only negated globs": ({"jest.config.json": '{"collectCoverageFrom": ["!a/**"]}'}, "a/b.js", "b/a.js"),
    "a later glob": ({"jest.config.json": '{"collectCoverageFrom": ["!a/*", "a/b.[jt]s?(x)"]}'}, "a/c.js", "a/b.tsx"),
    "Vitest": (
        {"vite.config.ts": VITEST},
        "tools/a.ts src/cli/run.ts src/a.d.ts src/a.mock.ts App.vue",
        "src/a.ts src/client/a.ts src/App.vue",
    ),
    "Vitest's own file first": ({"vite.config.ts": VITEST, "vitest.config.ts": "export default {}"}, "", "tools/a.ts"),
    "nyc": ({".nycrc": '\ufeff{"exclude": ["lib", "!lib/keep.js"]}\r\n'}, "lib/a.js", "lib/keep.js library/a.js"),
    "c8": ({"package.json": '{"c8": {"include": "./lib/*.js"}}'}, "bin/a.js lib/b/a.js", "lib/a.js"),
    "two tools": ({".nycrc": '{"exclude": ["a", "b"]}', ".c8rc.json": '{"exclude": ["a"]}'}, "a/x.js", "b/x.js"),
    "the nearest package": (
        {".nycrc": '{"include": ["lib"]}', "web/.c8rc": '{"exclude": ["old"]}'},
        "web/old/a.js old/a.js",
        "web/src/a.js",
    ),
    "SimpleCov": (
        {"spec/spec_helper.rb": SIMPLECOV},
        "lib/tasks/a.rb lib/b/old_cart.rb lib/cli.rb script/a.rb",
        "lib/post.rb lib/tasks.rb lib/tasks/a.js",
    ),
}
NOT_UNDERSTOOD = [
    "{ collectCoverageFrom: ['lib/**', ...others] }",
    "{ collectCoverageFrom: ['lib/**', `${base}/**`] }",
    "{ collectCoverageFrom: ['lib/**'].concat(['src/**']) }",
    "{ collectCoverageFrom: ci ? ['lib/**'] : ['src/**'] }",
    "{ collectCoverageFrom: ['**/!(*.d).js'] }",
    "{ collectCoverageFrom: ['lib/{a'] }",
    "{ collectCoverageFrom: ['lib/**'], rootDir: path.join(here) }",
    "{ projects: [{ coveragePathIgnorePatterns: ['src'] }, { coveragePathIgnorePatterns: [] }] }",
    "{ coveragePathIgnorePatterns: ['src(', path.join('lib', 'src', 'x')] }",
    "{ collectCoverageFrom: ['lib/**'",
    b"\xff\xfe\0",
]


@pytest.mark.parametrize(("files", "left_out", "kept"), SETTINGS.values(), ids=SETTINGS)
def test_settings_leave_out_what_they_name(tmp_path, files, left_out, kept):
    settings = ToolSettings(Project(tmp_path).write(files).root)
    assert list(filter(settings.leaves_out, f"{left_out} {kept}".split())) == left_out.split()


@pytest.mark.parametrize("text", NOT_UNDERSTOOD)
def test_a_setting_that_is_not_understood_leaves_nothing_out(tmp_path, text):
    assert not ToolSettings(Project(tmp_path).write({"jest.config.js": text}).root).leaves_out("src/a.js")


@pytest.mark.parametrize(
    ("ending", "settings"),
    [("js", {".nycrc": '{"exclude": ["lib/cli*"]}'}), ("rb", {".simplecov": "SimpleCov.add_filter 'lib/cli'\n"})],
)
def test_a_new_file_that_is_left_out_does_not_count_as_missed(tmp_path, ending, settings):
    project = Project.start(tmp_path, {f"lib/post.{ending}": "send(1)\n", **settings})
    project.write({f"lib/cli.{ending}": "run(2)\n", f"lib/mail.{ending}": "mail(3)\n"}).commit()
    result = project.write({"lcov.info": lcov({f"lib/post.{ending}": [1]})}).check("lcov.info")
    assert result.patch == (0, 1)
    assert result.file(f"lib/cli.{ending}")["uncounted"] == [{"reason": "excluded", "lines": [1]}]


# The settings file, and its text with {} in place of the name that it leaves out.
EXCLUSIONS = [
    ("js", "jest.config.js", "module.exports = { coveragePathIgnorePatterns: ['lib/{}'] };\n"),
    ("js", "vitest.config.ts", "export default { test: { coverage: { exclude: ['lib/{}*'] } } };\n"),
    ("js", "package.json", '{"nyc": {"exclude": ["lib/{}*"]}}\n'),
    ("rb", ".simplecov", "SimpleCov.add_filter 'lib/{}'\n"),
    ("py", ".coveragerc", "[run]\nomit = lib/{}*\n"),
    ("py", "pyproject.toml", '[tool.coverage.report]\nomit = ["lib/{}*"]\n'),
]


def excluded_by_the_change(project, ending):
    result = project.write({"lcov.info": lcov({f"lib/post.{ending}": [1]})}).check("lcov.info")
    assert result.code == 0 and not result.json["unmeasured"]
    return [warning["path"] for warning in result.json["warnings"] if warning["code"] == "exclusion-added"]


@pytest.mark.parametrize(("ending", "name", "text"), EXCLUSIONS)
@pytest.mark.parametrize(("before", "warned"), [(None, True), ("other", True), ("cl", False)])
def test_a_change_that_adds_the_exclusion_is_pointed_out(tmp_path, ending, name, text, before, warned):
    settings = {name: text.replace("{}", before)} if before else {}
    project = Project.start(tmp_path, {f"lib/post.{ending}": "send(1)\n", **settings})
    project.write({f"lib/cli.{ending}": "run(2)\n", name: text.replace("{}", "cli")}).commit()
    assert excluded_by_the_change(project, ending) == [f"lib/cli.{ending}"] * warned


def test_a_file_that_is_edited_and_renamed_into_an_exclusion_is_pointed_out(tmp_path):
    code = "one(1)\ntwo(2)\nthree(3)\n"
    files = {"lib/post.py": "send(1)\n", "lib/mail.py": code, ".coveragerc": "[run]\nomit = lib/cli*\n"}
    project = Project.start(tmp_path, files).write({"lib/mail.py": None, "lib/cli.py": code + "four(4)\n"})
    assert excluded_by_the_change(project, "py") == ["lib/cli.py"]
