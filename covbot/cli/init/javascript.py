"""The recipe for a JavaScript or TypeScript project."""

import re

from covbot.cli.init.recipe import Folder, Recipe, Setup, table_in

# Unlike LCOV, it says where each statement starts and ends.
_JSON_REPORT = "coverage/coverage-final.json"
_JEST = "--coverage --coverageReporters=json --coverageDirectory=coverage"
_VITEST = "--run --coverage --coverage.reporter=json --coverage.reportsDirectory=coverage"
# Node has shipped without corepack since version 25.
_COREPACK = ("npm install --global --force corepack", "corepack enable")


def javascript_recipe(folder: Folder) -> Recipe:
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
