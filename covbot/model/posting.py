"""What is posted for an outcome, or for a run that reached no verdict."""

from typing import Literal, NamedTuple

from covbot.model.naming import check_name
from covbot.model.notice import some
from covbot.model.outcome import Annotation, Gate, Outcome
from covbot.model.settings import Occasion, Settings

Conclusion = Literal["success", "failure", "neutral"]
# Whether to make a comment if there is none, only to edit one that exists, or to leave comments alone.
Commenting = Literal["start", "update", "none"]

LONGEST_TEXT = 10_000  # in a result that is saved for the relay
# https://docs.github.com/rest/checks/runs#update-a-check-run
ANNOTATIONS_PER_REQUEST = 50


class PullRequest(NamedTuple):
    """What the forge says about it now."""

    head: str
    base: str | None
    base_branch: str | None
    labels: tuple[str, ...] = ()


class Failure(NamedTuple):
    code: str
    message: str


class Check(NamedTuple):
    name: str
    conclusion: Conclusion
    title: str
    annotations: tuple[Annotation, ...] = ()


class Posting(NamedTuple):
    """Paths and lines are those of `head`. A read-only run saves this for `covbot relay`."""

    head: str
    pr: int | None
    name: str | None
    commenting: Commenting
    outcome: Outcome | None = None
    failure: Failure | None = None
    gate: str = "patch"  # whose check shows a failure: one that the next run with a verdict replaces

    @property
    def checks(self) -> list[Check]:
        if self.outcome is None:
            title = f"No verdict: {self.failure.message}" if self.failure else "No verdict"
            return [Check(check_name(self.name, self.gate), "failure", title)]
        # The first gate is the main patch gate, unless that is off.
        return [
            Check(
                check_name(self.name, gate.name),
                _conclusion(gate),
                _title(gate, self.outcome),
                () if index else self.outcome.annotations,
            )
            for index, gate in enumerate(self.outcome.gates)
        ]


def commenting(outcome: Outcome | None, settings: Settings) -> Commenting:
    if outcome and _may_hide_its_settings(outcome):
        return "start"
    if settings.comment == "never":
        return "none"
    if outcome is None:
        return "update"
    if settings.comment == "always":
        return "start"
    head, base = outcome.project.head.coverage, outcome.project.base.coverage if outcome.project.base else None
    uncovered = bool(outcome.patch.missing or outcome.unmeasured or outcome.unchecked)
    moved = head is not None and base is not None and head != base
    alerted = any(notice.code in ("settings-changed", "exclusion-added", "stale-report") for notice in outcome.warnings)
    occasions: dict[Occasion, bool] = {
        "uncovered_patch": uncovered,
        "coverage_drop": head is not None and base is not None and head < base,
        "any_change": uncovered or moved or alerted or bool(outcome.indirect) or outcome.verdict == "failed",
    }
    return "start" if all(any(occasions[name] for name in group) for group in settings.comment_when) else "update"


def _may_hide_its_settings(outcome: Outcome) -> bool:
    """A change must not turn off the comment, or every check, that would say that it edits the settings."""
    keys = outcome.context.changed_settings
    return any(key.partition(".")[0] == "comment" for key in keys) or (bool(keys) and not outcome.gates)


def _title(gate: Gate, outcome: Outcome) -> str:
    """What a reviewer must know comes first, since forges cut a title short."""
    title = f"Waived ({gate.waived}): {gate.description}" if gate.waived else gate.description
    keys = outcome.context.changed_settings
    return f"Changes its settings ({some(keys)}). {title}" if keys else title


def first_gate(settings: Settings) -> str:
    """The one whose check shows that there is no verdict."""
    return next((rule.name for rule in settings.gates), "patch")


def _conclusion(gate: Gate) -> Conclusion:
    return "failure" if gate.blocks else "success" if gate.status == "passed" else "neutral"
