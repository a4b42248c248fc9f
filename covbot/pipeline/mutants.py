"""The last step of a run that asks whether tests would notice a fault: `--mutate`, `--mutants` and `--unchecked`."""

from collections.abc import Callable, Collection, Mapping, Sequence

from covbot.analysis.judge import judge, refuse_stale
from covbot.analysis.unchecked import statements_that_ran, with_unchecked, worth_a_test
from covbot.errors import SettingsError
from covbot.languages.registry import language_name
from covbot.model.listing import Detail, Listing
from covbot.model.mutant import Trial
from covbot.model.notice import Notice
from covbot.model.outcome import Outcome
from covbot.model.report import Report
from covbot.pipeline.pool import in_this_process
from covbot.pipeline.revisions import Patch, find_change, read_patch
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources
from covbot.pipeline.workspace import open_workspace
from covbot.settings.places import require_in_work_tree
from covbot.text import decode_source, split_lines

Step = Callable[[str], None]


def find_unchecked(
    session: Session, outcome: Outcome, detail: Detail, patch: Patch, packed: Sequence[Trial], step: Step
) -> Outcome:
    """Where no changed statement ran, as on a push, no engine need have run either."""
    settings = session.settings
    ran = _files_that_ran(outcome, detail)
    trials = [trial.of(ran) for trial in packed if ran]
    if ran and settings.mutants:
        trials += _read_trials(session, patch.files, patch.sources, ran)
    if ran and settings.mutate:
        trials.append(_run_engine(session, ran, step))
    if ran and not trials:
        if not session.platform.in_ci and "unchecked" not in session.options:  # the settings are meant for CI
            return outcome
        cure = "Give --mutate COMMAND or --mutants FILE, here or to the jobs that pack"
        raise SettingsError(f"--unchecked fail has no mutants to judge. {cure}.")
    refuse_stale((fault for trial in trials for fault in trial.faults), settings)
    return with_unchecked(outcome, detail.listing, trials, settings)


def trials_to_pack(session: Session, reports: Sequence[Report], sources: Sources) -> list[Trial]:
    """For `--mutate`, it judges the job's own reports, to learn which changed statements its tests ran."""
    trials = []
    if "mutants" in session.options:
        files = frozenset(session.repository.files())
        trials += _read_trials(session, files, sources, files)
    if session.settings.mutate:
        patch = read_patch(session, find_change(session))
        workspace = open_workspace(session, patch, in_this_process)
        settings = session.settings._replace(gates=(), flags=(), stale="warn")  # the job that judges applies its own
        outcome, detail, _ = judge(Outcome(), patch.diff, reports, None, (), workspace, settings)
        trials.append(_run_engine(session, _files_that_ran(outcome, detail), session.host.log, thorough=True))
    return trials


def _files_that_ran(outcome: Outcome, detail: Detail) -> dict[str, Listing]:
    listings = (detail.listing(file.path) for file in outcome.files if file.patch.lines)
    return {listing.path: listing for listing in listings if statements_that_ran(listing)}


def _read_trials(session: Session, files: Collection[str], text: Sources, wanted: Collection[str]) -> list[Trial]:
    from covbot.reports.mutants import read_mutants
    from covbot.reports.paths.index import FileIndex

    repository, index = session.repository, FileIndex(files)
    trials = []
    for name in session.settings.mutants:
        file = session.host.cwd / name
        if settings_file := session.loaded.from_branch.get("mutants"):
            require_in_work_tree("mutants", name, file, repository.root, settings_file)
        folder = repository.relative(file.resolve().parent) or ""
        trials.append(read_mutants(file, name, folder, index, text.lines, wanted))
    return trials


def _run_engine(session: Session, ran: Mapping[str, Listing], step: Step, *, thorough: bool = False) -> Trial:
    from covbot.mutation.engine import Job, mutate
    from covbot.mutation.operators import Lines
    from covbot.reports.coveragepy.contexts import tests_beside

    host, root, settings = session.host, session.repository.root, session.settings
    if session.run.settings_from_base:
        cause = "--mutate would run the pull request's code in a job whose token can write"
        raise SettingsError(f"{cause}. Use it on the event pull_request.")
    files, edited = {}, []
    for path, listing in ran.items():
        if language_name(path) != "python":
            continue
        if (root / path).is_file() and split_lines(decode_source((root / path).read_bytes())) == listing.lines:
            wanted = {line for lines in worth_a_test(listing).values() for line in lines}
            gaps = {line for line, mark in listing.marks.items() if mark in ("missed", "partial")}
            files[path] = Lines(wanted, listing.added, () if thorough else gaps)  # another job may close them
        else:
            cause = f"{path} has uncommitted changes, so no mutant was tried there"
            edited.append(Notice("mutants-not-loaded", f"{cause}. Commit or stash them.", path))

    def contexts(lines: Mapping[str, Collection[int]]) -> set[str]:
        data_file = host.cwd / host.env.get("COVERAGE_FILE", ".coverage")
        found = [
            {name for name, run in tests_beside(data_file, [path], ran[path].classes) if not run.isdisjoint(wanted)}
            for path, wanted in lines.items()
        ]
        return set().union(*found) if all(found) else set()

    job = Job(
        command=settings.mutate or "",
        cwd=host.cwd,
        env=host.env_without_tokens,
        root=root,
        files=files,
        seconds=settings.mutate_seconds,
        contexts=contexts,
        progress=step if host.stderr.isatty() else host.log,
        thorough=thorough,
    )
    trial = mutate(job)
    return trial._replace(faults=(*edited, *trial.faults))
