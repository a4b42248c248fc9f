"""Which jobs of a run should have packed, and did not. Part of the evidence must not pass for the whole."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from covbot.errors import ReportError
from covbot.git.repository import Repository
from covbot.model.job import newest_packs
from covbot.model.notice import Notice, some
from covbot.platforms.api import Api
from covbot.platforms.forge import DeniedError, Forge
from covbot.platforms.github.workflow import Leg, committed, may_pack, read_legs

_ENDINGS = {"cancelled": "was cancelled", "timed_out": "timed out"}
_MOST_NAMED = 5
_SECONDS_TO_SETTLE = 3


class Ran(NamedTuple):
    """The latest attempt of a job, as the API shows it."""

    name: str
    conclusion: str | None  # none until it has ended
    steps: tuple[tuple[str, str | None], ...]  # the name and the conclusion of each

    @property
    def broke(self) -> bool:
        return self.conclusion not in (None, "success", "skipped", "neutral")

    @property
    def ending(self) -> str:
        return _ENDINGS.get(self.conclusion or "", "failed")


def check_own_run(forge: Forge, repository: Repository, path: str, packs: Collection[str]) -> list[Notice]:
    """For the job that collects its own run's packs. `path` is the workflow's file, and `packs` has their names."""
    env = forge.host.env
    commit = repository.commit(env.get("GITHUB_WORKFLOW_SHA") or "HEAD") or repository.head
    read, asking = committed(repository, commit), env.get("GITHUB_JOB", "")
    legs = read_legs(path, read) if packs or may_pack(path, read) else []
    if not packs and not any(leg.packs for leg in legs if leg.id != asking):
        return []
    if not forge.token or not legs:
        return [_cannot_tell(f"It could not read {path} from the checkout." if forge.token else "It has no token.")]
    try:
        with forge.reading("the jobs of this run", "actions: read") as api:
            for pause in 0, _SECONDS_TO_SETTLE:  # the list can lag behind a job that has just ended
                forge.host.sleep(pause)
                lost = lost_jobs(list_jobs(api, int(env["GITHUB_RUN_ID"])), legs, packs, asking=asking)
                if not lost:
                    return []
    except DeniedError:
        return [_cannot_tell("Add actions: read to this job's permissions.")]
    raise refusal(lost)


def list_jobs(api: Api, run_id: int) -> list[Ran]:
    """`filter=latest` has at times left out the jobs that did not run again: r-universe-org/help#607."""
    listed = list(api.pages(f"/actions/runs/{run_id}/jobs", "jobs", filter="all"))
    listed.sort(key=lambda job: job.get("run_attempt") or 1)
    latest = {job["name"]: job.get("run_attempt") for job in listed}
    return [_ran(job) for job in listed if job.get("run_attempt") == latest[job["name"]]]


def lost_jobs(
    ran: Sequence[Ran], legs: Sequence[Leg], packs: Collection[str], *, asking: str = "", run_passed: bool = False
) -> list[str]:
    """A phrase for each. `packs` has their names, and `asking` is the id of this job, if it is of the run.

    In a run that passed, every job that failed was one that may.
    """
    others = [leg for leg in legs if leg.id != asking]
    matched = [(job, _leg_of(job, legs)) for job in ran]
    known = [(job, leg) for job, leg in matched if leg and leg.id != asking]
    lost = list(_without_pack(known, packs))
    if asking:
        lost += _unfinished(known, others, _needed_by([leg for leg in legs if leg.id == asking], legs), asking)
    if run_passed:
        return lost
    broken = [(job, leg) for job, leg in known if job.broke and not leg.may_fail]
    failed = [f"{job.name} {job.ending}" for job, leg in broken if leg.packs]
    # A job from another repository's workflow can be told only by its steps.
    foreign = (job for job, leg in matched if job.broke and not (leg and leg.steps))
    failed += [f"{job.name} {job.ending}" for job in foreign if any("covbot" in name for name, _ in job.steps)]
    return [*failed, *_never_started(known, broken, others), *lost]


def refusal(lost: Sequence[str]) -> ReportError:
    cause = f"Part of the coverage is missing: {some(lost, _MOST_NAMED)}"
    return ReportError(f"{cause}. Fix that, or run the job again.", "missing-reports")


def _cannot_tell(why: str) -> Notice:
    return Notice("jobs-unknown", f"covbot cannot tell whether a test job failed and left no pack. {why}")


def _ran(job: Any) -> Ran:
    steps = tuple((str(step["name"]), step["conclusion"]) for step in job.get("steps") or ())
    return Ran(str(job["name"]), job["conclusion"], steps)


def _leg_of(job: Ran, legs: Sequence[Leg]) -> Leg | None:
    """The one whose name fits most closely. Where names do not tell, steps do, and then the stricter one is taken."""

    def closeness(fit: tuple[str, Leg]) -> tuple[int, int, bool]:
        pattern, leg = fit
        shared = sum(any(fnmatchcase(name, step.name) for name, _ in job.steps) for step in leg.steps)
        return len(pattern.replace("*", "")), shared, leg.packs and not leg.may_fail

    fits = [(pattern, leg) for leg in legs for pattern in leg.names if fnmatchcase(job.name, pattern)]
    return max(fits, key=closeness)[1] if fits else None


def _without_pack(known: Sequence[tuple[Ran, Leg]], packs: Collection[str]) -> Iterator[str]:
    """A pack's name does not say which leg made it, so packs are counted for each job id."""
    present = Counter(pack.job for pack in newest_packs(packs).values())
    expected: Counter[str] = Counter()
    for job, leg in known:
        expected[leg.id] += _uploads(job, leg)
    for id, count in expected.items():
        if (found := present[id]) < count:
            yield f"{id} has {found} of its {count} packs" if found else f"the pack of {id} is gone or has expired"


def _uploads(job: Ran, leg: Leg) -> int:
    """How many of its pack steps ran."""
    count = 0
    for position, step in enumerate(leg.steps):
        if not step.uploads_pack:
            continue
        namesakes = [conclusion for name, conclusion in job.steps if fnmatchcase(name, step.name)]
        earlier = sum(other.name == step.name for other in leg.steps[:position])
        if earlier < len(namesakes):
            count += namesakes[earlier] == "success"
        elif not job.steps:
            count += job.conclusion == "success" and step.runs is True
    return count


def _never_started(
    known: Sequence[tuple[Ran, Leg]], broken: Sequence[tuple[Ran, Leg]], legs: Sequence[Leg]
) -> Iterator[str]:
    """A job that was skipped is no error, unless that is because one that it needs broke."""
    if not broken:
        return
    started = {leg.key for job, leg in known if job.conclusion != "skipped"}
    for key, leg in _packing(legs).items():
        needed = _needed_by([leg], legs)
        cause = next((job for job, other in broken if _is_among(other.key, needed)), None)
        if cause and key not in started:
            yield f"{key} did not run because {cause.name} {cause.ending}"


def _unfinished(
    known: Sequence[tuple[Ran, Leg]], legs: Sequence[Leg], waited_for: Collection[str], asking: str
) -> Iterator[str]:
    """A job that waits for others is not listed yet."""
    for key, leg in _packing(legs).items():
        conclusions = [job.conclusion for job, other in known if other.key == key]
        comes_later = any(need.rpartition("/")[2] == asking for need in _needed_by([leg], legs))
        is_open = None in conclusions or (not conclusions and not _is_among(key, waited_for))
        if is_open and not comes_later:
            advice = "" if _is_among(key, waited_for) else f" (add it to the needs of {asking})"
            yield f"{key} has not ended{advice}"


def _packing(legs: Sequence[Leg]) -> dict[str, Leg]:
    return {leg.key: leg for leg in legs if leg.packs and not leg.may_fail}


def _needed_by(start: Sequence[Leg], legs: Sequence[Leg]) -> set[str]:
    """The keys of the jobs that these wait for, directly or not."""
    needed: set[str] = set()
    more = {need for leg in start for need in leg.needs}
    while more:
        needed |= more
        more = {need for leg in legs if _is_among(leg.key, more) for need in leg.needs} - needed
    return needed


def _is_among(key: str, keys: Collection[str]) -> bool:
    """Needing a job that calls a workflow is needing each job of that workflow."""
    return any(f"{key}/".startswith(f"{other}/") for other in keys)
