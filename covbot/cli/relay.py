"""`covbot relay`: posts what a fork's read-only run saved, as text rendered on this side."""

from collections.abc import Mapping
from typing import Any

from covbot.analysis.waiver import rewaive_for_relay
from covbot.errors import ResultError
from covbot.host import Host
from covbot.model.posting import Posting, commenting
from covbot.model.settings import Settings
from covbot.pipeline import outputs
from covbot.platforms import relay_limit
from covbot.platforms.delivery import deliver
from covbot.platforms.detect import detect
from covbot.platforms.interface import Forge, Platform, Texts
from covbot.render.comment.body import CHECK, COMMENT, Links, OwnTemplate, render_failure, render_markdown
from covbot.settings.load import load, read_file


def run(host: Host, options: Mapping[str, Any]) -> int:
    platform = detect(host)
    # The workspace is empty, or holds the default branch.
    root = next((folder for folder in (host.cwd, *host.cwd.parents) if (folder / ".git").exists()), host.cwd)
    settings = load(options, root, host.cwd).settings
    template = outputs.own_template(settings.template, host.cwd, root, read_file)
    saved, refusals = platform.collect_for_relay()
    if saved and platform.forge:
        _relay(platform, platform.forge, [_vouched(*pair, settings) for pair in saved], settings, template)
    if refusals:
        raise ResultError(" ".join(refusals))
    return 0


def _vouched(posting: Posting, labels: tuple[str, ...], settings: Settings) -> Posting:
    """Applies what only this side can be trusted with: the labels, and its own choice of when to comment."""
    outcome = rewaive_for_relay(posting.outcome, settings.waiver_label, labels) if posting.outcome else None
    quieter = max(commenting(outcome, settings), posting.commenting, key=("start", "update", "none").index)
    return posting._replace(outcome=outcome, commenting=quieter)


def _relay(
    platform: Platform, forge: Forge, postings: list[Posting], settings: Settings, template: OwnTemplate | None
) -> None:
    forge.api.most = relay_limit.HARD_LIMIT
    fitted, left_out = relay_limit.fit(postings, relay_limit.MOST_REQUESTS - forge.api.sent)
    for whole, posting in zip(postings, fitted, strict=True):
        texts = _texts(whole, Links(forge.url, forge=platform.wording), template)
        if posting != whole:
            texts = Texts(*(f"{left_out}\n\n{text}" for text in texts))
        platform.set_outputs(whole.outcome)
        platform.add_summary(f"Relayed the result of pull request {posting.pr} at {posting.head[:7]}.\n\n")
        deliver(platform, forge, posting, texts, settings)
    if left_out:
        platform.problem(f"{left_out} Use fewer names, gates or annotations.")
        platform.add_summary(f"{left_out}\n")


def _texts(posting: Posting, links: Links, template: OwnTemplate | None) -> Texts:
    if outcome := posting.outcome:
        return Texts(render_markdown(outcome, links, COMMENT, template), render_markdown(outcome, links, CHECK))
    assert posting.failure
    text = render_failure(posting.failure)
    return Texts(text, text)
