"""Turns the Action's inputs into a command line, and runs covbot with it in this process."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from covbot.cli.commands import COMMANDS
from covbot.cli.main import run
from covbot.errors import SettingsError
from covbot.host import Host
from covbot.platforms.github.actions import GitHubActions
from covbot.settings.options import OPTIONS, Option

ACTION_COMMANDS = ("publish", "check", "relay")
# An empty input counts as not given. Where empty is a value of the option, the input's default says "not given".
NOT_GIVEN = {"waiver-label": "(as in the settings)"}


def main() -> None:
    try:
        sys.argv[1:] = command_line(os.environ)
        enter(given(os.environ, "working-directory") or ".")
    except SettingsError as error:
        host = Host(Path.cwd(), os.environ, sys.stdin.buffer, sys.stdout, sys.stderr)
        GitHubActions(host).error(str(error))
        sys.exit(2)
    # The environment has no bytecode yet. Another core compiles PyGithub, which is imported only after the analysis.
    with subprocess.Popen([sys.executable, "-I", "-c", "import github"], stderr=subprocess.DEVNULL) as compiler:
        try:
            run()
        finally:
            compiler.kill()


def command_line(env: Mapping[str, str]) -> list[str]:
    name = given(env, "command") or "publish"
    if name not in ACTION_COMMANDS:
        raise SettingsError(f"The input command is {name!r}. Give one of {', '.join(ACTION_COMMANDS)}.")
    command = COMMANDS[name]
    texts = {option: given(env, option.name) for option in OPTIONS}
    chosen = {option: text for option, text in texts.items() if text != NOT_GIVEN.get(option.name, "")}
    reports = lines(given(env, "reports"))
    unfit = [option.name for option in chosen if option.name not in command.options]
    if reports and not command.takes_reports:
        unfit.append("reports")
    if unfit:
        raise SettingsError(f"The command {name} does not take {', '.join(unfit)}. Remove that from the step's inputs.")
    options = [argument for option, text in chosen.items() for argument in arguments(option, text)]
    return [name, *options, "--", *reports]


def arguments(option: Option, text: str) -> list[str]:
    if option.kind != "switch":
        return [f"--{option.name}={value}" for value in (lines(text) if option.kind == "list" else [text])]
    if text.lower() not in ("true", "false"):
        raise SettingsError(f"The input {option.name} is {text!r}. Give true or false.")
    return [f"--{option.name}" if text.lower() == "true" else f"--no-{option.name}"]


def given(env: Mapping[str, str], name: str) -> str:
    return env.get(variable(name), NOT_GIVEN.get(name, "")).strip()


def variable(name: str) -> str:
    """GitHub sets no INPUT_ variables in a composite action. act does, so that prefix would hide a missing one."""
    return f"COVBOT_INPUT_{name.upper().replace('-', '_')}"


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        advice = "Give a folder in the workspace, and check the repository out first."
        raise SettingsError(f"The input working-directory is {folder!r}: {error.strerror}. {advice}") from None


if __name__ == "__main__":
    main()
