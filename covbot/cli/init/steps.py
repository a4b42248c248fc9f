"""The edits to one test job. Its Codecov step, or the lack of one, becomes covbot's."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from covbot.cli.init.document import put_before, table_in, text_in, texts
from covbot.cli.init.existing import Job, Step, Suite, split_commands

_EXPRESSION = r"\$\{\{.*?\}\}"
_NUMBER = rf"(?:{_EXPRESSION}|\d+)"
_SHARD = re.compile(rf"(?:--shard[= ]|--partition[= ]\w+:)[\"']?({_EXPRESSION})/({_NUMBER})")  # Jest, Vitest, nextest
_PYTEST_SPLIT = re.compile(rf"(?=.*--group[= ]({_EXPRESSION}))(?=.*--splits[= ]({_NUMBER})).*")
_NAMED_REPORT = re.compile(
    r"(?:cov-report[= ](?:xml|json|lcov):|-coverprofile[= ]|--output-path[= ]|coverage (?:xml|json|lcov)\b.* -o )"
    rf"((?:[\w./-]|{_EXPRESSION})+)(?!\S)"
)
_REST = r"(?:\\\n|[^\n&;|]){0,1000}?"  # of one shell command
_GO_TEST = re.compile(rf"\bgo test\b(?!{_REST} -(?:bench|fuzz|c)\b)")
# An upload that may fail would hide a lost pack, and a name of the step's own would hide whose step it is.
_KEPT_KEYS = ("id", "if", "timeout-minutes")
_CHOSEN_LIST = re.compile(r"\$\{\{ *fromJSON\( *(needs\.[\w.-]+) *\) *\}\}", re.IGNORECASE)
# A flag that a caller or an earlier step computes is taken to name the package.
_COMPUTED = re.compile(r"\b(?:inputs|env|steps)\.")


class Upload(NamedTuple):
    """What one step hands over."""

    step: Step  # the Codecov step, or an empty one
    folder: str = ""
    reports: tuple[str, ...] = ()  # from the folder; none leaves them to discovery
    flags: tuple[str, ...] = ()


def uploads_of(suite: Suite, paths: Collection[str]) -> list[Upload]:
    job, keys = suite.job, ("defaults", "run", "working-directory")
    default_folder = text_in(job.table, *keys) or text_in(suite.workflow.data, *keys)
    folders = {_plain(text_in(step, "working-directory") or default_folder) for step in job.test_steps}
    folder = folders.pop() if len(folders) == 1 else ""
    uploads = [_from_codecov(step, folder, paths) for step in job.codecov_steps]
    uploads = [upload._replace(flags=tuple(flag for flag in upload.flags if _suits(flag, job))) for upload in uploads]
    return uploads or [Upload({}, folder, named_reports(job.commands))]


def named_reports(commands: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_plain, _NAMED_REPORT.findall(commands))))


def _suits(flag: str, job: Job) -> bool:
    """The shards of a suite share their flags. A name with `=` would name a report, and Codecov refuses it too."""
    keys = re.findall(r"\bmatrix\.([\w-]+)", flag)
    values = [value for key in keys for value in texts(job.matrix.get(key)) if "${{" not in value]
    shard_keys = re.findall(r"\bmatrix\.([\w-]+)", str(shard_of(job)))
    return set(keys).isdisjoint(shard_keys) and not any("=" in value for value in values)


def _from_codecov(step: Step, tests_folder: str, paths: Collection[str]) -> Upload:
    def listed(inputs: Iterable[str], option: str) -> tuple[str, ...]:
        given = [re.sub(rf"(?s){_EXPRESSION}", _on_one_line, text_in(step, "with", name)) for name in inputs]
        given += re.findall(rf"\s(?:{option})[= ][\"']?((?:{_EXPRESSION}|[^\s\"'])+)", text_in(step, "run"))
        items = (item for text in given for item in re.findall(rf"(?:{_EXPRESSION}|[^,\n])+", text))
        return tuple(filter(None, map(_plain, items)))

    files, flags = listed(("file", "files"), "-f|--file"), listed(("flags",), "-F|--flags?")
    start = _plain(text_in(step, "with", "working-directory") or text_in(step, "working-directory"))
    searched = "".join(listed(("directory",), "-s|--dir")[:1])
    reports = files or tuple(filter(None, [searched]))
    if start or "run" in step:
        return Upload(step, start or tests_folder, reports, flags)
    # `directory` names a package, or a folder that only holds reports.
    is_package = searched == tests_folder or any(path.startswith(f"{searched}/") for path in paths)
    folder = searched if searched and is_package else tests_folder
    if reports == (folder,):
        return Upload(step, folder, (), flags)
    if all(report.startswith(f"{folder}/") for report in reports):
        return Upload(step, folder, tuple(report.removeprefix(f"{folder}/") for report in reports), flags)
    return Upload(step, "", reports, flags)


def _on_one_line(found: re.Match[str]) -> str:
    return " ".join(found[0].split())


def _plain(path: str) -> str:
    path = re.sub(r"^(?:\$\{\{ *github\.workspace *\}\}|\.)(?:/|$)", "", path.strip())
    return path.rstrip("/")


def with_own_flag(upload: Upload, suite: Suite, uploads: Sequence[tuple[Suite, Upload]]) -> Upload:
    """A flag is carried forward only if no job reports it, so a job that may be skipped needs one to itself."""
    events = {"pull_request", "push"}.intersection(suite.workflow.events)
    beside = [pair for pair in uploads if pair[0] is not suite and events.intersection(pair[0].workflow.events)]
    shared = {flag for _, other in beside for flag in other.flags}
    varying = _what_varies(suite)
    for flag in upload.flags:
        if _COMPUTED.search(flag) or (varying in flag if varying else flag not in shared):
            return upload
    if varying:
        flag = f"${{{{ {varying} }}}}"
    elif upload.folder and all(other.folder != upload.folder for _, other in beside):
        flag = upload.folder
    elif suite.top.name in shared or any(other.top.name == suite.top.name for other, _ in beside):
        flag = f"{PurePosixPath(suite.workflow.path).stem}-{suite.top.name}"
    else:
        flag = suite.top.name
    return upload._replace(flags=(*upload.flags, flag))


def _what_varies(suite: Suite) -> str:
    """What tells one run of the job from another: a matrix value that an earlier job chose, or a caller's input."""
    matrix = table_in(suite.job.table, "strategy").get("matrix")
    if ".outputs" in str(matrix):
        chosen = [key for key, values in table_in(matrix).items() if ".outputs" in str(values) and key != "include"]
        name = rf"matrix\.(?:{'|'.join(map(re.escape, chosen))})[\w.-]*"
    elif suite.job is not suite.top:
        name = r"inputs\.[\w-]+"
    else:
        return ""
    found = re.search(rf"\$\{{\{{ *({name}) *\}}\}}", str([*suite.job.test_steps, *suite.job.steps]))
    return found[1] if found else ""


def grouped(uploads: Sequence[Upload]) -> list[list[Upload]]:
    """The uploads of each step. One step takes them all, if none of their reports overwrites or stands for another."""
    reports = [report for upload in uploads for report in upload.reports]
    places = {(text_in(upload.step, "if"), upload.folder) for upload in uploads}
    if len(places) == 1 and all(upload.reports for upload in uploads) and len(set(reports)) == len(reports):
        return [list(uploads)]
    return [[upload] for upload in uploads]


def inputs_for(group: Sequence[Upload]) -> dict[str, str]:
    if len(group) == 1:
        reports, flags = list(group[0].reports), list(dict.fromkeys(group[0].flags))
    else:
        reports = [report for upload in group if not upload.flags for report in upload.reports]
        flags = [f"{flag}={report}" for upload in group for flag in upload.flags for report in upload.reports]
    values = {"working-directory": group[0].folder, "reports": _lines(reports), "flag": _lines(flags)}
    return {name: value for name, value in values.items() if value}


def _lines(items: Sequence[str]) -> str:
    return "".join(f"{item}\n" for item in items) if len(items) > 1 else "".join(items)


def shard_of(job: Job) -> dict[str, str]:
    """The input `shard`, if the test command takes one from the matrix."""
    # An action such as one that retries takes the command as an input.
    inputs = texts([list(table_in(step, "with").values()) for step in job.steps])
    for command in "\n".join([job.commands, *inputs]).replace("\\\n", " ").split("\n"):
        if found := _SHARD.search(command) or _PYTEST_SPLIT.match(command):
            return {"shard": f"{found[1]}/{found[2]}"}
        if found := re.search(r"--shard[= ][\"']?(\$\{\{ *matrix\.([\w-]+) *\}\})", command):
            values = texts(job.matrix.get(found[2]))
            if values and all(re.fullmatch(r"\d+/\d+", value) for value in values):
                return {"shard": found[1]}
    return {}


def put_step(job: Job, group: Sequence[Upload], action: str, inputs: dict[str, str]) -> None:
    """Puts covbot's step in the place of the group's last one, or else at the end."""
    old = group[-1].step
    new: dict[str, Any] = {key: old[key] for key in _KEPT_KEYS if key in old}
    new["uses"] = action
    variables = {name: value for name, value in table_in(old, "env").items() if f"env.{name}" in str([new, inputs])}
    new |= {key: table for key, table in (("env", variables), ("with", inputs)) if table}
    # The keys that stay keep their order.
    new = {key: new[key] for key in (*old, *new) if key in new}
    steps: list[Step] = []
    for step in job.steps:
        if not any(step is upload.step for upload in group) or _does_more(step):
            steps.append(step)
        if step is old:
            steps.append(new)
    job.table["steps"] = steps if old else [*steps, new]


def _does_more(step: Step) -> bool:
    """Whether a step that runs Codecov's uploader has other commands too."""
    commands = split_commands(text_in(step, "run"))
    return any(command.strip() and "codecov" not in command.lower() for command in commands)


def skip_if_empty(job: Job) -> None:
    """A matrix without values fails the whole run, which then has no verdict."""
    matrix = job.matrix
    lists = (_CHOSEN_LIST.fullmatch(text_in(matrix, key)) for key in matrix if key not in ("include", "exclude"))
    if "if" not in job.table and "include" not in matrix and (chosen := next(filter(None, lists), None)):
        put_before(job.table, "strategy", "if", f"{chosen[1]} != '[]'")


def measure_go(job: Job) -> None:
    """Gives `go test` what it lacks. A second profile would overwrite the first, so only one command gets a new one."""
    quote = '"' if "windows" in str(job.table).lower() else ""  # PowerShell splits an option at a dot
    needs_profile = "-coverprofile" not in job.commands and not job.codecov_steps
    for step in job.steps:
        commands = text_in(step, "run")
        if isinstance(step, dict) and _GO_TEST.search(commands):
            if needs_profile:
                commands = _GO_TEST.sub(rf"go test {quote}-coverprofile=coverage.out{quote}", commands, count=1)
                needs_profile = False
            step["run"] = with_coverpkg(commands, quote)


def with_coverpkg(commands: str, quote: str = "") -> str:
    """Without `-coverpkg`, Go credits a package only with what its own tests run."""
    return re.sub(
        rf"\bgo test\b(?={_REST}-coverprofile)(?!{_REST}-coverpkg)", f"go test {quote}-coverpkg=./...{quote}", commands
    )
