"""`covbot relay`: posts what a fork's read-only run saved, as text rendered on this side."""

import contextlib
from collections.abc import Mapping
from typing import Any

from covbot.errors import CovbotError, EventError, ResultError
from covbot.host import Host
from covbot.model.naming import artifact_name
from covbot.model.posting import Posting, commenting
from covbot.model.settings import Settings
from covbot.pipeline import outputs
from covbot.platforms.github import artifacts, runner
from covbot.platforms.github.client import MISSHAPEN, Api, ApiError
from covbot.platforms.github.delivery import deliver
from covbot.platforms.github.event import FinishedRun, Site, read_event, read_site
from covbot.platforms.github.saved import open_result
from covbot.render.comment.body import CHECK, COMMENT, Links, OwnTemplate, render_failure, render_markdown
from covbot.settings.load import load, read_file


def run(host: Host, options: Mapping[str, Any]) -> int:
    finished, site = read_event(host.env).run, read_site(host.env)
    if not finished or not site or not host.token:
        raise EventError(
            "covbot relay needs a workflow_run event and GITHUB_TOKEN. covbot init --relay writes its workflow."
        )
    if finished.event != "pull_request":
        host.print(f"Run {finished.id} was not for a pull request, so there is nothing to relay.")
        return 0
    # The workspace is empty, or holds the default branch.
    root = next((folder for folder in (host.cwd, *host.cwd.parents) if (folder / ".git").exists()), host.cwd)
    settings = load(options, root, host.cwd).settings
    template = outputs.own_template(settings.template, host.cwd, root, read_file)
    postings, refusals = _collect(host, site, finished)
    for posting in postings:
        _relay(host, site, posting, settings, template)
    if refusals:
        raise ResultError(" ".join(refusals))
    return 0


def _collect(host: Host, site: Site, finished: FinishedRun) -> tuple[list[Posting], list[str]]:
    postings, refusals = [], []
    try:
        with contextlib.closing(Api(site, host.token)) as api:
            found = artifacts.saved_results(api, finished)
            pulls = artifacts.matching_pulls(api, finished) if found else []
            if not pulls:
                why = f"{finished.head[:7]} is no open pull request's head" if found else "it saved no result"
                host.print(f"There is nothing to relay from run {finished.id}: {why}.")
            for artifact in found if pulls else ():
                try:
                    posting = open_result(artifacts.download(api, artifact, finished))
                    if posting.head != finished.head or posting.pr not in pulls:
                        raise ResultError("names another pull request or commit than its run's")
                    if artifact["name"] != artifact_name("result", posting.name):
                        raise ResultError("holds the result of another name")
                    postings.append(posting)
                except ResultError as error:
                    refusals.append(f"The artifact {artifact['name'][:100]} {error}. It was not posted.")
    except MISSHAPEN:
        cause = f"the answer from {site.api_url} is not GitHub's. Check GITHUB_API_URL."
        raise CovbotError(f"Could not read the results of run {finished.id}: {cause}", "github") from None
    except ApiError as error:
        denied = error.kind in ("refused", "missing")
        advice = "Give the job actions: read and pull-requests: write." if denied else "Run this job again."
        raise CovbotError(f"Could not read the results of run {finished.id}: {error}. {advice}", "github") from None
    return postings, refusals


def _relay(host: Host, site: Site, posting: Posting, settings: Settings, template: OwnTemplate | None) -> None:
    links = Links(site.repository_url)
    if posting.outcome:
        comment = render_markdown(posting.outcome, links, COMMENT, template)
        summary = render_markdown(posting.outcome, links, CHECK)
    else:
        assert posting.failure
        comment = summary = render_failure(posting.failure)
    ours = commenting(posting.outcome, settings)
    # The quieter of the two sides decides.
    posting = posting._replace(commenting=max(ours, posting.commenting, key=("start", "update", "none").index))
    runner.set_outputs(host, runner.step_outputs(posting.outcome))
    runner.add_summary(host, f"Relayed the result of pull request {posting.pr} at {posting.head[:7]}.\n\n")
    deliver(host, site, posting, comment, summary, as_checks=settings.gates_as == "checks")
