"""GitHub Actions. The runner's own channels need no token, so they work for forks."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covbot.errors import GitError, ReportError
from covbot.git.repository import Repository
from covbot.model.job import Job
from covbot.model.naming import artifact_name
from covbot.model.notice import Notice
from covbot.model.outcome import Annotation, Outcome
from covbot.model.posting import Posting
from covbot.platforms.forge import Forge
from covbot.platforms.github.event import Event, read_event
from covbot.platforms.github.forge import GitHub
from covbot.platforms.interface import Platform, Remedies, Run, Wording, count

if TYPE_CHECKING:
    from covbot.platforms.github.runs import Follower
    from covbot.platforms.relay import Followed, Relayed

_MOST_ANNOTATIONS = 10  # the runner shows this many of one level for a step
_COMMAND_START = re.compile(r"(^|[\r\n])([^\S\r\n]*):(?=:)")


class GitHubActions(Platform):
    wording: Wording = "github"
    remedies = Remedies(
        fetch_denied="Give the job contents: read.",
        push_denied="Add contents: write to the permissions of the job that runs on push.",
        short_history="Check out with fetch-depth: 0.",
        not_the_pull_request="Check out refs/pull/{pr}/head or refs/pull/{pr}/merge.",
        no_forge="Set GITHUB_REPOSITORY to OWNER/NAME, or use covbot check or --dry-run.",
    )
    _follower: "Follower | None" = None

    def read_run(self) -> Run:
        return self._event.run._replace(is_rerun=count(self.env, "GITHUB_RUN_ATTEMPT", 1) > 1)

    def find_forge(self) -> Forge | None:
        forge, run_id = GitHub.find(self.host), self.env.get("GITHUB_RUN_ID", "")
        if forge:
            forge.has_job_token = True
            forge.run_url = f"{forge.url}/actions/runs/{run_id}" if run_id.isdigit() else None
        return forge

    def trusted_folders(self) -> tuple[str, ...]:
        return (workspace,) if (workspace := self.env.get("GITHUB_WORKSPACE")) else ()

    @staticmethod
    def escape(text: str) -> str:
        """The runner obeys `::` at the start of a line and `##[` anywhere in it."""
        return _COMMAND_START.sub("\\1\\2: ", text).replace("##[", "## [")

    def problem(self, message: str) -> None:
        """A notice, since the ten warnings that a step may show are for uncovered lines."""
        self._command("notice", message, {"title": "covbot"})

    def error(self, message: str) -> None:
        self._command("error", message, {"title": "covbot has no verdict"})
        self.set_outputs(None)

    def set_outputs(self, outcome: Outcome | None, files: Mapping[str, str] | None = None) -> None:
        self._write_outputs({**_step_outputs(outcome), **(files or {})})

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """The largest missed ranges, as workflow commands."""
        ranked = sorted(annotations, key=lambda note: (note.kind != "missed", note.start_line - note.end_line))
        for note in ranked[:_MOST_ANNOTATIONS]:
            place = {"file": note.path, "line": str(note.start_line), "endLine": str(note.end_line)}
            self._command("warning", f"{note.message}\n{note.advice}".rstrip("\n"), place | {"title": note.title})
        if len(ranked) > _MOST_ANNOTATIONS:
            shown = f"The runner shows {_MOST_ANNOTATIONS} of the {len(ranked)} annotations."
            self.host.log(f"{shown} The job summary has the rest.")

    def job(self) -> Job:
        """The workflow goes by its file where that is known, since two may have one name."""
        from covbot.platforms.github.workflow import committed, is_called

        title, name, matrix = (self.env.get(key, "") for key in ("GITHUB_WORKFLOW", "GITHUB_JOB", "COVBOT_MATRIX"))
        path, attempt = self._workflow_path, count(self.env, "GITHUB_RUN_ATTEMPT", 1)
        if not path:
            return Job(title, name, matrix, attempt)
        read = committed(Repository.open(self.host), "HEAD")
        return Job(path, name, matrix, attempt, is_called=is_called(name, read(path)))

    def set_pack(self, file: Path, artifact: str) -> None:
        self._write_outputs({"pack-file": str(file), "pack-artifact": artifact})

    def collect_packs(self, repository: Repository) -> tuple[list[Path], list[Notice]]:
        if self._follower:
            return self._follower.whole_packs(repository), []
        if problem := self.env.get("COVBOT_PACKS_ERROR"):
            raise ReportError(problem, "missing-reports")
        if not self.env.get("COVBOT_PACKS"):
            return [], []
        files = sorted(file for file in (self.host.cwd / self.env["COVBOT_PACKS"]).rglob("*") if file.is_file())
        return files, self.check_jobs(repository, [file.stem for file in files])

    def check_jobs(self, repository: Repository, packs: list[str]) -> list[Notice]:
        """Raises if a job of this run should have packed and did not."""
        from covbot.platforms.github.jobs import check_own_run

        return check_own_run(self.forge, repository, self._workflow_path, packs) if self.forge else []

    def follow(self) -> "Followed | None":
        trigger, forge = self._event.trigger, self.forge
        if not trigger or not forge or not (relay := self._as_relay()):
            return None
        from covbot.platforms.github.runs import Follower

        self._follower = Follower(forge, trigger, *relay)
        followed = self._follower.follow(self)
        if followed.pending:
            self._write_outputs({"verdict": "pending"})
        return followed

    def save_for_relay(self, posting: Posting) -> None:
        import tempfile

        from covbot.platforms.relay import result_text

        try:
            file = Path(tempfile.mkdtemp(prefix="covbot-", dir=self.env.get("RUNNER_TEMP") or None), "result.json")
            file.write_text(self.host.redact(result_text(posting)))
        except OSError as error:
            self.problem(f"Could not save the result for covbot relay: {error.strerror}.")
            return
        self._write_outputs({"result-file": str(file), "result-artifact": artifact_name("result", posting.name)})
        if not self.run.relayed_by:
            self.host.log("Nothing was posted. The result is in the job summary, and saved for covbot relay.")

    def collect_for_relay(self) -> "Relayed":
        from covbot.platforms.github.artifacts import collect_results
        from covbot.platforms.relay import Relayed

        trigger, forge = self._event.trigger, self.forge
        is_own_run = bool(trigger and self._as_relay())
        if not trigger or not forge or not forge.token or not (is_own_run or trigger.ended):
            return super().collect_for_relay()
        run_id = count(self.env, "GITHUB_RUN_ID") if is_own_run else trigger.ended["id"]
        if trigger.event != "pull_request" and not (is_own_run and trigger.event == "merge_group"):
            self.host.print(f"Run {run_id} was not for a pull request, so there is nothing to relay.")
            return Relayed([], [])
        with forge.reading(f"the results of run {run_id}", "actions: read and pull-requests: write"):
            return collect_results(forge, trigger, run_id, is_own_run=is_own_run)

    def _as_relay(self) -> tuple[list[str], Repository] | None:
        """The workflows that this one lists and the checkout, if its file there is that of a relay that judges."""
        from covbot.platforms.github.workflow import committed, followed_by_relay

        try:
            workspace = Repository.open(self.host)
            listed = followed_by_relay(self._workflow_path, committed(workspace, workspace.head))
        except GitError:  # a relay that only posts needs no checkout
            return None
        return (listed, workspace) if listed else None

    @property
    def _workflow_path(self) -> str:
        """From `acme/shop/.github/workflows/ci.yml@refs/heads/main`."""
        return self.env.get("GITHUB_WORKFLOW_REF", "").partition("@refs/")[0].split("/", 2)[-1]

    @cached_property
    def _event(self) -> Event:
        return read_event(self.env)

    def _command(self, level: str, message: str, properties: Mapping[str, str]) -> None:
        listed = ",".join(
            f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
        )
        self.host.command(f"::{level} {listed}::{_escaped(message)}")

    def _write_outputs(self, outputs: Mapping[str, str]) -> None:
        def entry(name: str, value: str) -> str:
            if "\n" not in value and "\r" not in value:
                return f"{name}={value}\n"
            delimiter = os.urandom(16).hex()
            return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"

        self._append("GITHUB_OUTPUT", "".join(entry(name, value) for name, value in outputs.items()))

    def _append(self, variable: str, text: str) -> None:
        if path := self.env.get(variable):
            try:
                with (self.host.cwd / path).open("ab") as stream:
                    stream.write(self.host.redact(text).encode(errors="replace"))
            except OSError as error:
                self.host.log(f"Could not write to {variable} ({path}): {error.strerror}.")


def _step_outputs(outcome: Outcome | None) -> dict[str, str]:
    if outcome is None:
        return {"verdict": "error", "patch-coverage": "", "project-coverage": ""}
    figures = {"patch-coverage": outcome.patch.coverage, "project-coverage": outcome.project.head.coverage}
    shown = {name: "" if value is None else outcome.rounding.digits(value) for name, value in figures.items()}
    return {"verdict": outcome.verdict, **shown}


def _escaped(text: str) -> str:
    """`##[` starts an older form of command, and has no escape."""
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")
