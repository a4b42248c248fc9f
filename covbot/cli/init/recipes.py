"""The test commands that `covbot init` proposes, from a repository's languages and manifests."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from covbot.cli.init.document import table_in
from covbot.cli.init.plan import Folder, Recipe, Setup
from covbot.cli.init.python import python_recipe
from covbot.languages.kinds import is_support
from covbot.languages.registry import family_of
from covbot.model.paths import folder as folder_of

_NOT_THE_PROJECT = re.compile(r"(?:^|/)(?:\.[^/]+|static|fixtures|testdata)/")
# Actions evaluates `${{ }}` in a folder's name, and `reports` reads it as a glob.
_PLAIN_FOLDER = re.compile(r"[\w./@-]*")
_JAVA_VERSION = re.compile(
    r"(?:<(?:java\.version|(?:maven\.compiler\.)?(?:release|target))>|JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_)"
    r"([0-9]{1,2})\b"
)
# The newest long-term JDK that Gradle runs on, from each of these versions on.
_JDK_OF_GRADLE = {(8, 5): 21, (7, 3): 17, (0, 0): 11}
_JACOCO = "org.jacoco:jacoco-maven-plugin"
# Unlike LCOV, it says where each statement starts and ends.
_JSON_REPORT = "coverage/coverage-final.json"
_JEST = "--coverage --coverageReporters=json --coverageDirectory=coverage"
_VITEST = "--run --coverage --coverage.reporter=json --coverage.reportsDirectory=coverage"
# Node has shipped without corepack since version 25.
_COREPACK = ("npm install --global --force corepack", "corepack enable")


def find_recipe(paths: Iterable[str], read: Callable[[str], str]) -> Recipe | None:
    """For the language with the most files, or else for one whose manifest lies at the root."""
    files = frozenset(paths)
    own = sorted(path for path in files if not _NOT_THE_PROJECT.search(path) and not is_support(path))
    languages = Counter(_BUILT_AS.get(name, name) for name in map(family_of, own) if name and name != "shell")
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
            recipe = write(Folder(prefix, files, read))
            return recipe._replace(folder=folder, reports=prefix + recipe.reports)
    return None


def _javascript(folder: Folder) -> Recipe:
    package = folder.table("package.json")
    needs = {*table_in(package, "dependencies"), *table_in(package, "devDependencies")}
    install, execute, run_script = _package_manager(folder)
    report, advice, how = _JSON_REPORT, "", ""
    if needs & {"vitest", "jest", "react-scripts"}:
        tool, options = ("vitest", _VITEST) if "vitest" in needs else ("jest", _JEST)
        script = str(table_in(package, "scripts").get("test", ""))
        tests = f"{run_script} {options}" if _takes_options(script, tool) else f"{execute} {tool} {options}"
        how = f"give {tool} `{options}`"
        if tool == "vitest" and not any(name.startswith("@vitest/coverage-") for name in needs):
            advice = "Add @vitest/coverage-v8 to the devDependencies in package.json."
    elif needs & {"nyc", "esm"}:
        # Under the loader `esm`, c8 reports code that never ran as covered. nyc at worst fails.
        tests = "npx --yes nyc --reporter=json --report-dir=coverage npm test"
        if "esm" in needs:
            advice = "Stop using the loader esm in the tests: on a current Node, their coverage cannot be measured."
    else:
        tests, report = "npx --yes c8 --reporter=lcov npm test", "coverage/lcov.info"
    return Recipe("JavaScript", (*install, tests), report, advice, _node(folder), "node:lts", how)


def _package_manager(folder: Folder) -> tuple[tuple[str, ...], str, str]:
    """How it installs, how it runs a tool, and how it runs the test script with further options."""
    if folder.has("pnpm-lock.yaml"):
        return (*_COREPACK, "pnpm install --frozen-lockfile"), "pnpm exec", "pnpm test"
    if folder.has("yarn.lock") and folder.has(".yarnrc.yml"):
        return (*_COREPACK, "yarn install --immutable"), "yarn", "yarn test"
    if folder.has("yarn.lock"):
        return ("yarn install --frozen-lockfile",), "yarn", "yarn test"
    return ("npm ci" if folder.has("package-lock.json") else "npm install",), "npx", "npm test --"


def _takes_options(script: str, tool: str) -> bool:
    """The project's script has its variables and options. More can follow if it is one command and lacks them."""
    runs_tool = re.search(rf"\b(?:{tool}|react-scripts)\b", script)
    return bool(runs_tool) and not re.search(r"[;&|]|--(?:run|coverage)\b", script)


def _node(folder: Folder) -> Setup:
    file = folder.version_file("nodejs", ".nvmrc", ".node-version")
    # A lower bound such as ">=6" chooses no version.
    engine = str(folder.table("package.json", "engines").get("node", ">"))
    if not file and ("node" in folder.table("package.json", "volta") or not engine.startswith(">")):
        file = f"{folder.prefix}package.json"
    return Setup("node", {"node-version-file": file} if file else {"node-version": "lts/*"})


def _go(folder: Folder) -> Recipe:
    file = folder.version_file("golang", ".go-version")
    if not file and re.search(r"^go \d", folder.read("go.mod"), re.MULTILINE):
        file = f"{folder.prefix}go.mod"
    setup = Setup("go", {"go-version-file": file} if file else {"go-version": "stable"})
    tests = "go test -coverpkg=./... -coverprofile=coverage.out ./..."
    return Recipe("Go", (tests,), "coverage.out", "", setup, "golang:1")


def _java(folder: Folder) -> Setup:
    """The runner's own JDK is often too new for the project's Gradle."""
    if file := folder.version_file("java", ".java-version", ".sdkmanrc"):
        return Setup("java", {"distribution": "temurin", "java-version-file": file})
    build = folder.read("pom.xml", *folder.matching(r"(?:[^/]+/)?build\.gradle(?:\.kts)?"))
    declared = max(map(int, _JAVA_VERSION.findall(build)), default=0)
    wrapper = re.search(r"gradle-(\d{1,3})\.(\d{1,3})", folder.read("gradle/wrapper/gradle-wrapper.properties"))
    gradle = (int(wrapper[1]), int(wrapper[2])) if wrapper else (9, 0)
    supported = next(jdk for since, jdk in _JDK_OF_GRADLE.items() if gradle >= since)
    return Setup("java", {"distribution": "temurin", "java-version": str(declared if declared >= 17 else supported)})


def _jvm(folder: Folder) -> Recipe:
    setup = _java(folder)
    jdk = setup.inputs.get("java-version", "21")
    if folder.has("pom.xml"):
        # A second agent in one JVM stops it.
        agent = "" if "prepare-agent" in folder.read("pom.xml") else f" {_JACOCO}:prepare-agent"
        command = f"{'./mvnw' if folder.has('mvnw') else 'mvn'} --batch-mode{agent} verify {_JACOCO}:report"
        return Recipe(
            "Maven", (command,), "**/target/site/jacoco/jacoco.xml", "", setup, f"maven:3-eclipse-temurin-{jdk}"
        )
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
    report = "**/build/reports/jacoco/test/jacocoTestReport.xml"
    how = "apply the jacoco plugin, set `xml.required = true` for jacocoTestReport, and run that task after the tests"
    return Recipe("Gradle", commands, report, "", setup, f"gradle:jdk{jdk}", how)


def _dotnet(folder: Folder) -> Recipe:
    collected = "coverlet.collector" in folder.read(*folder.matching(r".*\.(?:[cf]sproj|vbproj|props)"))
    advice = "" if collected else "Add the package coverlet.collector to each test project."
    command = 'dotnet test --collect:"XPlat Code Coverage" --results-directory TestResults'
    return Recipe(
        ".NET", (command,), "TestResults/*/coverage.cobertura.xml", advice, image="mcr.microsoft.com/dotnet/sdk"
    )


def _ruby(folder: Folder) -> Recipe:
    # setup-ruby reads the version files of its working directory by itself.
    file = folder.version_file("ruby", ".ruby-version")
    setup = Setup("ruby", {"working-directory": folder_of(file) or "."} if file else {"ruby-version": "ruby"})
    commands = (
        "bundle install",
        "bundle exec rspec" if folder.matching(r"spec/.*_spec\.rb") else "bundle exec rake test",
    )
    measured = "simplecov" in folder.read("Gemfile", *folder.matching(r"[^/]*\.gemspec"))
    advice = "" if measured else "Add simplecov to the Gemfile, and call SimpleCov.start first in the tests' helper."
    return Recipe("Ruby", commands, "coverage/.resultset.json", advice, setup, "ruby:3", "call SimpleCov.start")


def _php(folder: Folder) -> Recipe:
    runner = "pest" if "pestphp/pest" in folder.read("composer.json") else "phpunit"
    tests = f"XDEBUG_MODE=coverage vendor/bin/{runner} --coverage-clover clover.xml"
    return Recipe("PHP", ("composer install --no-interaction", tests), "clover.xml")


def _rust(_: Folder) -> Recipe:
    commands = (
        "rustup component add llvm-tools-preview",
        "cargo install --locked cargo-llvm-cov",
        "cargo llvm-cov --workspace --lcov --output-path lcov.info",
    )
    return Recipe("Rust", commands, "lcov.info", image="rust:1")


def _c(folder: Folder) -> Recipe:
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
    return Recipe(
        "C and C++", (*build, report), "coverage.xml", how_to_measure=f"compile with --coverage, and run `{report}`"
    )


# The languages that are built with another's tools.
_BUILT_AS = {
    **dict.fromkeys(("kotlin", "scala", "groovy"), "java"),
    **dict.fromkeys(("fsharp", "basic"), "csharp"),
    "cython": "python",
}
# For each language, the names of its manifests and its recipe.
_TOOLCHAINS: dict[str, tuple[str, Callable[[Folder], Recipe]]] = {
    "python": (r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|manage\.py", python_recipe),
    "javascript": (r"package\.json", _javascript),
    "go": (r"go\.mod", _go),
    "java": (r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?", _jvm),
    "csharp": (r".*\.(?:slnx?|[cf]sproj|vbproj)", _dotnet),
    "ruby": (r"Gemfile", _ruby),
    "php": (r"composer\.json", _php),
    "rust": (r"Cargo\.toml", _rust),
    "c": (r"CMakeLists\.txt|meson\.build|Makefile", _c),
}
