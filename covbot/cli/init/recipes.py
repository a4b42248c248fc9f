"""The test commands that `covbot init` proposes, from a repository's languages and manifests."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from covbot.cli.init.recipe import Recipe
from covbot.languages.registry import is_support, language_name
from covbot.model.paths import folder as folder_of

_NOT_THE_PROJECT = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third[_-]party|static|fixtures|testdata)/")
# Actions evaluates `${{ }}` in a folder's name, and `reports` reads it as a glob.
_PLAIN_FOLDER = re.compile(r"[\w./@-]*")
_JACOCO = "org.jacoco:jacoco-maven-plugin"


class _Folder(NamedTuple):
    """The folder that holds a project's manifest."""

    prefix: str
    files: frozenset[str]
    read_file: Callable[[str], str]

    def has(self, *names: str) -> bool:
        return any(self.prefix + name in self.files for name in names)

    def read(self, *names: str) -> str:
        return "\n".join(self.read_file(self.prefix + name) for name in names if self.has(name))

    def matching(self, pattern: str) -> list[str]:
        inside = (path.removeprefix(self.prefix) for path in self.files if path.startswith(self.prefix))
        return sorted(filter(re.compile(pattern).fullmatch, inside))


def find_recipe(paths: Iterable[str], read: Callable[[str], str]) -> Recipe | None:
    """For the language with the most files, or else for one whose manifest lies at the root."""
    files = frozenset(paths)
    own = sorted(path for path in files if not _NOT_THE_PROJECT.search(path) and not is_support(path))
    languages = Counter(_FAMILIES.get(name, name) for name in map(language_name, own) if name and name != "shell")
    # `setup.py` is packaging, and so is not among the project's own files.
    manifests = [path for path in (*own, "setup.py") if path in files and _PLAIN_FOLDER.fullmatch(folder_of(path))]
    for rank, (language, _) in enumerate(languages.most_common()):
        if language not in _TOOLCHAINS:
            continue
        manifest, write = _TOOLCHAINS[language]
        folders = [folder_of(path) for path in manifests if re.fullmatch(manifest, path.rpartition("/")[2])]
        if not folders and language == "python" and rank == 0:
            folders = [""]
        if "" in folders or (folders and rank == 0):
            folder = min(folders, key=lambda name: (name.count("/"), name))
            prefix = f"{folder}/" if folder else ""
            recipe = write(_Folder(prefix, files, read))
            return recipe._replace(folder=folder, reports=prefix + recipe.reports)
    return None


def _python(folder: _Folder) -> Recipe:
    project = folder.read("pyproject.toml")
    requirements = folder.matching(r"(?:requirements(?:[-_](?:dev|tests?))?|(?:dev|test)[-_]requirements)\.txt")
    if folder.has("manage.py") and "pytest" not in project + folder.read("setup.cfg", *requirements):
        tool, tests = "coverage", ["coverage run manage.py test", "coverage xml"]
    else:
        tool, tests = "pytest-cov", ["pytest --cov --cov-report=xml"]
    if folder.has("uv.lock"):
        install, runner = ["pipx install uv"], f"uv run --all-extras --with {tool} "
    elif folder.has("poetry.lock"):
        install = ["pipx install poetry", "poetry install --all-extras", f"poetry run pip install {tool}"]
        runner = "poetry run "
    else:
        wanted = [f"-r {name}" for name in requirements]
        if folder.has("setup.py") or re.search(r"^\[(?:project|build-system)\]", project, re.MULTILINE):
            extras = _test_groups(project, "project.optional-dependencies")
            wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
        wanted += [f"--group {name}" for name in _test_groups(project, "dependency-groups")]
        # `--group` needs pip 25.1.
        install = ["python -m pip install --upgrade pip", " ".join(["python -m pip install", *wanted, tool])]
        runner = ""
    commands = (*install, *(f"{runner}python -m {command}" for command in tests))
    version_file = f"{folder.prefix}.python-version" if folder.has(".python-version") else ""
    return Recipe("Python", commands, "coverage.xml", version_file=version_file)


def _test_groups(project: str, table: str) -> list[str]:
    body = project.partition(f"[{table}]\n")[2].partition("\n[")[0]
    return re.findall(r"^(dev|tests?|testing)\s*=", body, re.MULTILINE)


def _javascript(folder: _Folder) -> Recipe:
    package = folder.read("package.json")
    if folder.has("pnpm-lock.yaml"):
        install, runner = ["corepack enable", "pnpm install --frozen-lockfile"], "pnpm exec"
    elif folder.has("yarn.lock") and folder.has(".yarnrc.yml"):
        install, runner = ["corepack enable", "yarn install --immutable"], "yarn"
    elif folder.has("yarn.lock"):
        install, runner = ["yarn install --frozen-lockfile"], "yarn"
    else:
        install, runner = ["npm ci" if folder.has("package-lock.json") else "npm install"], "npx"
    advice = ""
    if re.search(r'"vitest"\s*:', package):
        tests = f"{runner} vitest run --coverage --coverage.reporter=lcov"
        if "@vitest/coverage-" not in package:
            advice = "Add @vitest/coverage-v8 to the devDependencies in package.json."
    elif re.search(r'"jest"\s*:\s*"', package):
        tests = f"{runner} jest --coverage --coverageReporters=lcov"
    else:
        tests = "npx --yes c8 --reporter=lcov npm test"
    return Recipe("JavaScript", (*install, tests), "coverage/lcov.info", advice)


def _go(_: _Folder) -> Recipe:
    return Recipe("Go", ("go test -coverpkg=./... -coverprofile=coverage.out ./...",), "coverage.out")


def _jvm(folder: _Folder) -> Recipe:
    if folder.has("pom.xml"):
        # A second agent in one JVM stops it.
        agent = "" if "prepare-agent" in folder.read("pom.xml") else f" {_JACOCO}:prepare-agent"
        command = f"{'./mvnw' if folder.has('mvnw') else 'mvn'} --batch-mode{agent} verify {_JACOCO}:report"
        return Recipe("Maven", (command,), "**/target/site/jacoco/jacoco.xml")
    commands = (
        "cat > \"$RUNNER_TEMP/jacoco.gradle\" <<'EOF'",
        "allprojects { project ->",
        "  project.plugins.withId('java') {",
        "    project.apply plugin: 'jacoco'",
        "    project.afterEvaluate { project.tasks.jacocoTestReport.reports.xml.required.set(true) }",
        "  }",
        "}",
        "EOF",
        f'{"./gradlew" if folder.has("gradlew") else "gradle"} --init-script "$RUNNER_TEMP/jacoco.gradle" '
        "test jacocoTestReport",
    )
    return Recipe("Gradle", commands, "**/build/reports/jacoco/test/jacocoTestReport.xml")


def _dotnet(folder: _Folder) -> Recipe:
    collected = "coverlet.collector" in folder.read(*folder.matching(r".*\.(?:[cf]sproj|vbproj|props)"))
    advice = "" if collected else "Add the package coverlet.collector to each test project."
    command = 'dotnet test --collect:"XPlat Code Coverage" --results-directory TestResults'
    return Recipe(".NET", (command,), "TestResults/*/coverage.cobertura.xml", advice)


def _ruby(folder: _Folder) -> Recipe:
    commands = (
        "sudo gem install bundler --no-document",
        'bundle config set path "$RUNNER_TEMP/gems"',
        "bundle install",
        "bundle exec rspec" if folder.matching(r"spec/.*_spec\.rb") else "bundle exec rake test",
    )
    measured = "simplecov" in folder.read("Gemfile", *folder.matching(r"[^/]*\.gemspec"))
    advice = "" if measured else "Add simplecov to the Gemfile, and call SimpleCov.start first in the tests' helper."
    return Recipe("Ruby", commands, "coverage/.resultset.json", advice)


def _php(folder: _Folder) -> Recipe:
    runner = "pest" if "pestphp/pest" in folder.read("composer.json") else "phpunit"
    tests = f"XDEBUG_MODE=coverage vendor/bin/{runner} --coverage-clover clover.xml"
    return Recipe("PHP", ("composer install --no-interaction", tests), "clover.xml")


def _rust(_: _Folder) -> Recipe:
    commands = (
        "rustup component add llvm-tools-preview",
        "cargo install --locked cargo-llvm-cov",
        "cargo llvm-cov --workspace --lcov --output-path lcov.info",
    )
    return Recipe("Rust", commands, "lcov.info")


def _c(folder: _Folder) -> Recipe:
    if folder.has("CMakeLists.txt"):
        build = [
            "cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage",
            "cmake --build build --parallel",
            "ctest --test-dir build --output-on-failure --no-tests=error",
        ]
    elif folder.has("meson.build"):
        build = ["pipx install meson", "meson setup build -Db_coverage=true", "meson test -C build"]
    else:
        goal = "check" if re.search(r"^check\s*:", folder.read("Makefile"), re.MULTILINE) else "test"
        build = [f"make {goal} CC='gcc --coverage' CXX='g++ --coverage'"]
    # CMake compiles probes of its own under `build/`.
    report = "pipx run gcovr --exclude build/ --exclude-throw-branches --cobertura coverage.xml"
    return Recipe("C and C++", (*build, report), "coverage.xml")


_FAMILIES = {
    **dict.fromkeys(("vue", "svelte"), "javascript"),
    **dict.fromkeys(("kotlin", "scala", "groovy"), "java"),
    **dict.fromkeys(("fsharp", "basic"), "csharp"),
    "cython": "python",
}
# For each language, the names of its manifests and its recipe.
_TOOLCHAINS: dict[str, tuple[str, Callable[[_Folder], Recipe]]] = {
    "python": (r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|manage\.py", _python),
    "javascript": (r"package\.json", _javascript),
    "go": (r"go\.mod", _go),
    "java": (r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?", _jvm),
    "csharp": (r".*\.(?:slnx?|[cf]sproj|vbproj)", _dotnet),
    "ruby": (r"Gemfile", _ruby),
    "php": (r"composer\.json", _php),
    "rust": (r"Cargo\.toml", _rust),
    "c": (r"CMakeLists\.txt|meson\.build|Makefile", _c),
}
