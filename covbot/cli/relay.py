"""`covbot relay`: posts what a read-only job saved, as text rendered on this side."""

from collections.abc import Mapping
from typing import Any

from covbot.analysis.gates import rewaive_for_relay
from covbot.errors import ResultError
from covbot.host import Host
from covbot.model.posting import Posting, commenting, first_gate
from covbot.model.settings import Settings
from covbot.pipeline import outputs
from covbot.platforms.detect import detect
from covbot.platforms.forge import Delivery, Forge, Texts
from covbot.platforms.interface import Platform
from covbot.platforms.relay import Saved
from covbot.platforms.relay_limit import HARD_LIMIT, MOST_REQUESTS, fit
from covbot.render.comment import CHECK, COMMENT, Links, OwnTemplate, render_failure, render_markdown
from covbot.settings.load import load, read_file


def run(host: Host, options: Mapping[str, Any]) -> int:
    platform = detect(host)
    # The workspace is empty, or holds the default branch.
    root = next((folder for folder in (host.cwd, *host.cwd.parents) if (folder / ".git").exists()), host.cwd)
    settings = load(options, root, host.cwd).settings
    template = outputs.own_template(settings.template, host.cwd, root, read_file)
    results, refusals = platform.collect_for_relay()
    if results and platform.forge:
        _relay(platform, platform.forge, results, settings, template)
    if refusals:
        raise ResultError(" ".join(refusals))
    return 0


def _vouched(saved: Saved, settings: Settings) -> Posting:
    """Applies what only this side can be trusted with: the labels, and its own choice of when to comment."""
    posting = saved.posting
    if saved.is_stand_in:
        posting = posting._replace(name=settings.name, gate=first_gate(settings))
    outcome = rewaive_for_relay(posting.outcome, settings.waiver_label, saved.labels) if posting.outcome else None
    quieter = max(commenting(outcome, settings), posting.commenting, key=("start", "update", "none").index)
    return posting._replace(outcome=outcome, commenting=quieter)


def _relay(
    platform: Platform, forge: Forge, results: list[Saved], settings: Settings, template: OwnTemplate | None
) -> None:
    postings = [_vouched(saved, settings) for saved in results]
    forge.api.most = HARD_LIMIT
    fitted, left_out = fit(postings, MOST_REQUESTS - forge.api.sent)
    for saved, whole, posting in zip(results, postings, fitted, strict=True):
        texts = _texts(whole, Links(forge.url, saved.page_url, platform.wording), template)
        if posting != whole:
            texts = Texts(*(f"{left_out}\n\n{text}" for text in texts))
        platform.set_outputs(whole.outcome)
        subject = f"pull request {posting.pr}" if posting.pr else "the merge queue"
        platform.add_summary(f"Relayed the result of {subject} at {posting.head[:7]}.\n\n")
        Delivery(forge, platform, posting, texts, settings, is_read_only=False).send()
    if left_out:
        platform.problem(f"{left_out} Use fewer names, gates or annotations.")
        platform.add_summary(f"{left_out}\n")


def _texts(posting: Posting, links: Links, template: OwnTemplate | None) -> Texts:
    if outcome := posting.outcome:
        return Texts(render_markdown(outcome, links, COMMENT, template), render_markdown(outcome, links, CHECK))
    assert posting.failure
    text = render_failure(posting.failure)
    return Texts(text, text)
