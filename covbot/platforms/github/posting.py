"""Posting a run's own result, and what stands in for each part that its token may not post."""

import json
import tempfile
from pathlib import Path

from covbot.host import Host
from covbot.model.naming import artifact_name
from covbot.model.posting import Posting
from covbot.model.settings import Settings
from covbot.model.tally import Rounding
from covbot.platforms.github import runner, saved
from covbot.platforms.github.event import Event, Site
from covbot.render.json_document import plain


def post(
    host: Host, site: Site, event: Event, settings: Settings, posting: Posting, comment: str, summary: str
) -> None:
    from covbot.platforms.github.delivery import deliver

    from_fork = event.from_fork and event.name != "pull_request_target"
    as_checks = settings.gates_as == "checks"
    delivery = deliver(host, site, posting, comment, summary, as_checks=as_checks, from_fork=from_fork)
    if posting.outcome and not delivery.annotated and host.in_actions:
        runner.annotate(host, posting.outcome.annotations)
    if not delivery.wrote and (delivery.refused or from_fork) and posting.pr and host.in_actions:
        _save_for_relay(host, posting)


def _save_for_relay(host: Host, posting: Posting) -> None:
    document = {"format": saved.FORMAT, **plain(posting, posting.outcome.rounding if posting.outcome else Rounding())}
    try:
        file = Path(tempfile.mkdtemp(prefix="covbot-", dir=host.env.get("RUNNER_TEMP") or None), "result.json")
        file.write_text(host.redact(json.dumps(document, separators=(",", ":"))))
    except OSError as error:
        runner.problem(host, f"Could not save the result for covbot relay: {error.strerror}.")
        return
    runner.set_outputs(host, {"result-file": str(file), "result-artifact": artifact_name("result", posting.name)})
    host.log("Nothing was posted. The result is in the job summary, and saved for covbot relay.")
