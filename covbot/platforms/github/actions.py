"""The runner's own channels. They need no token, so they work for forks."""

import os
from collections.abc import Mapping, Sequence

from covbot.host import Host
from covbot.model.outcome import Annotation, Outcome

# The runner shows this many annotations of one level for a step.
MOST_ANNOTATIONS = 10


def set_outputs(host: Host, outputs: Mapping[str, str]) -> None:
    def entry(name: str, value: str) -> str:
        if "\n" not in value and "\r" not in value:
            return f"{name}={value}\n"
        delimiter = os.urandom(16).hex()
        return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"

    _append(host, "GITHUB_OUTPUT", "".join(entry(name, value) for name, value in outputs.items()))


def step_outputs(outcome: Outcome | None) -> dict[str, str]:
    if outcome is None:
        return {"verdict": "error", "patch-coverage": "", "project-coverage": ""}
    figures = {"patch-coverage": outcome.patch.coverage, "project-coverage": outcome.project.head.coverage}
    shown = {name: "" if value is None else outcome.rounding.digits(value) for name, value in figures.items()}
    return {"verdict": outcome.verdict, **shown}


def add_summary(host: Host, markdown: str) -> None:
    _append(host, "GITHUB_STEP_SUMMARY", markdown)


def annotate(host: Host, annotations: Sequence[Annotation]) -> None:
    """The largest missed ranges, as workflow commands."""
    ranked = sorted(annotations, key=lambda note: (note.kind != "missed", note.start_line - note.end_line))
    for note in ranked[:MOST_ANNOTATIONS]:
        place = {"file": note.path, "line": str(note.start_line), "endLine": str(note.end_line), "title": note.title}
        command(host, "warning", note.message, place)
    if len(ranked) > MOST_ANNOTATIONS:
        host.log(f"The runner shows {MOST_ANNOTATIONS} of the {len(ranked)} annotations. The job summary has the rest.")


def problem(host: Host, message: str) -> None:
    """A notice, since the ten warnings that a step may show are for uncovered lines."""
    if host.in_actions:
        command(host, "notice", message, {"title": "covbot"})
    else:
        host.log(message)


def command(host: Host, level: str, message: str, properties: Mapping[str, str]) -> None:
    listed = ",".join(
        f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    host.command(f"::{level} {listed}::{_escaped(message)}")


def _escaped(text: str) -> str:
    """`##[` starts an older form of command, and has no escape."""
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _append(host: Host, variable: str, text: str) -> None:
    if path := host.env.get(variable):
        try:
            with (host.cwd / path).open("ab") as stream:
                stream.write(host.redact(text).encode(errors="replace"))
        except OSError as error:
            host.log(f"Could not write to {variable} ({path}): {error.strerror}.")
