"""Finding out whether this run's failed gates are waived, and by what."""

import re

from covbot.analysis.gates import label_reason, waive
from covbot.model.diff import Diff
from covbot.model.notice import Notice
from covbot.model.outcome import Outcome
from covbot.pipeline.revisions import Patch
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources

_SETS_WAIVE = r"""\bwaive["']?\s*="""


def apply_waiver(session: Session, outcome: Outcome, patch: Patch) -> Outcome:
    """A `waive` in the settings file holds only for the change that adds it, or it would waive every later one too."""
    reason = session.settings.waive
    if reason and "waive" not in session.options:
        own_file = session.loaded.own_file
        path = session.repository.relative(own_file) if own_file else None
        if path and _adds_waive(patch.diff, path, patch.sources) and not session.run.settings_from_base:
            reason = f"{reason} (from {path})"
        else:
            message = f"waive in {path or 'the settings file'} is ignored, since this change did not add it. Remove it."
            outcome = outcome._replace(warnings=(*outcome.warnings, Notice("unsupported-setting", message, path)))
            reason = None
    if not outcome.exit_code:
        return outcome
    label = session.settings.waiver_label
    return waive(outcome, _unlike_a_label(reason, label) if reason else label_reason(label, _labels(session)))


def _unlike_a_label(reason: str, waiver_label: str) -> str:
    """Quotes a reason such as `label printer is down`, which the relay would drop as the claim of a label.

    One that names the waiver label itself is such a claim, and stays as it is for the relay to check.
    """
    is_claim = reason == label_reason(waiver_label, [waiver_label])
    return f'"{reason}"' if reason.startswith("label ") and not is_claim else reason


def _adds_waive(diff: Diff, path: str, sources: Sources) -> bool:
    if not any(file.path == path for file in diff):
        return False
    old_path = next(file.old_path for file in diff if file.path == path)
    before = {line.strip() for line in sources.old_lines(old_path)} if old_path else set()
    return any(re.search(_SETS_WAIVE, line) and line.strip() not in before for line in sources.lines(path))


def _labels(session: Session) -> tuple[str, ...]:
    """A job that is run again gets its first run's labels from the CI system, so the forge must confirm them."""
    run, label = session.run, session.settings.waiver_label
    number = run.pr or run.queued_pr or session.settings.pr
    if not label or not (session.posts or label_reason(label, run.labels)):
        return ()
    forge = session.platform.forge
    if number and forge and forge.token:
        answer = forge.look_up(number)
    elif run.is_rerun:
        answer = "this job was run again, and has no token to ask with"
    else:
        return run.labels
    if isinstance(answer, str):
        session.host.log(f"Could not read the pull request's labels ({answer}), so none waives a gate.")
        return ()
    return answer.labels
