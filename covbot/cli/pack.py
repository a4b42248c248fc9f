"""`covbot pack`: one job's reports in one file, for the job that judges them all."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from covbot.cli.skip import leave_to_newer_python
from covbot.git import changes
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.languages.registry import language_name
from covbot.model.job import Job, PackName
from covbot.model.mutant import Trial
from covbot.model.naming import PACK_FOLDER, PACK_SUFFIX
from covbot.model.notice import counted, some
from covbot.model.paths import ancestors
from covbot.model.report import Report
from covbot.pipeline import inputs, output_files
from covbot.pipeline.packs import digest
from covbot.pipeline.reports import Placer, read_all
from covbot.pipeline.sources import Sources
from covbot.platforms.detect import detect
from covbot.render.safe_text import visible
from covbot.reports import pack
from covbot.reports.registry import every_file
from covbot.settings.load import Loaded, load

_OWN_OPTIONS = "shard", "out"


def run(host: Host, options: Mapping[str, Any]) -> int:
    platform, repository = detect(host), Repository.open(host)
    shared = {key: options[key] for key in options if key not in _OWN_OPTIONS}
    loaded = load(shared, repository.root, host.cwd)
    folder = repository.relative(host.cwd) or ""
    sources = Sources(repository, {})
    found, lacking = _find(host, repository, loaded, options)
    reports = _read(found, repository, sources, loaded, folder)
    if leave_to_newer_python(platform, reports[0].notices):
        return 0
    trials = _trials(host, shared, reports, sources)

    edited = _edited_source(repository)
    measured = {path for report in reports for path in report.coverage}
    mutated = {mutant.path for trial in trials for mutant in trial.mutants}
    digests = {path: digest(sources.lines(path)) for path in sorted(measured.union(edited, mutated))}
    job = platform.job() or Job()
    committed = changes.unchanged_since(repository, repository.head, (report.path for report in reports))
    header = pack.header_for(job, folder, repository.head, reports, committed)
    header = replace(header, shard=options.get("shard", job.shard), is_parallel=bool(job.shard), lacking=lacking)

    # Jobs in CI test one commit, whatever their steps write. On a laptop, every edit makes other code.
    code = [repository.head] if platform.in_ci else [repository.head, *(digests[path] for path in edited)]
    name = PackName(job.name, digest([repr(header.key)])[:8], job.attempt, digest(code)[:6], os.urandom(4).hex())
    out = host.cwd / options["out"] if "out" in options else repository.root / PACK_FOLDER
    file = out / f"{name}{PACK_SUFFIX}"
    output_files.refuse_committed_link(repository, file, repository.relative(out) or str(out), "out")
    output_files.write(file, pack.encode(header, reports, digests, trials))
    _delete_packs_of_other_code(out, name)

    platform.set_pack(file, str(name))
    about_mutants = [notice for trial in trials for notice in (*trial.faults, *trial.remarks)]
    for notice in dict.fromkeys([*(notice for report in reports for notice in report.notices), *about_mutants]):
        host.log(f"warning: {visible(notice.message)}")
    names = some(list(dict.fromkeys(report.path for report in reports)))
    shown = repository.relative(file) or str(file)
    host.print(visible(f"Packed {names}, with {counted(len(measured), 'file')}, into {shown}."))
    return 0


def _find(
    host: Host, repository: Repository, loaded: Loaded, options: Mapping[str, Any]
) -> tuple[list[inputs.Found], tuple[str, ...]]:
    """The settings name the reports of all jobs. Returns those that this one has, and the names of the others."""
    finder, settings = inputs.Finder(host.cwd, repository, loaded.branch_reports), loaded.settings
    if inputs.names_reports(options):
        given = {flag for flag, pattern in options.get("flag", ()) if pattern}
        flags = tuple(rule for rule in settings.flags if rule.name in given)
        settings = settings._replace(reports=tuple(options.get("reports", ())), flags=flags)
    gathered = inputs.gather(finder, settings._replace(base_reports=()))
    found = [report for report in gathered.found if not report.is_pack]
    if not found or (gathered.missing and inputs.names_reports(options)):
        raise inputs.not_found(gathered.missing)
    for notice in gathered.notices:
        host.log(f"warning: {visible(notice.message)}")
    here = [report for report in found if Path(os.path.normpath(report.file)).is_relative_to(host.cwd)]
    if here and not inputs.names_reports(options):
        found = here
    return found, tuple(map(finder.from_root, gathered.missing))


def _read(
    found: Sequence[inputs.Found], repository: Repository, sources: Sources, loaded: Loaded, folder: str
) -> list[Report]:
    raws = read_all(found, every_file)
    if folder:
        with_source = {home for path in repository.files() if language_name(path) for home in ancestors(path)}
        found = [_at_home(report, folder, with_source) for report in found]
    settings = loaded.settings._replace(partials_hit_in=frozenset())  # the job that judges applies its own
    reports, notices = Placer(repository, repository.files(), sources.lines, settings).usable_reports(found, raws)
    first, *others = reports
    return [first._replace(notices=tuple(notices)), *(report._replace(notices=()) for report in others)]


def _at_home(report: inputs.Found, folder: str, with_source: Collection[str]) -> inputs.Found:
    """A report is of the job's folder, wherever it was written, unless it lies beside other code."""
    others = set(ancestors(report.name)).difference(ancestors(folder))
    if report.name.startswith(f"{folder}/") or not others.isdisjoint(with_source):
        return report
    return report._replace(home=folder)


def _trials(host: Host, options: Mapping[str, Any], reports: Sequence[Report], sources: Sources) -> list[Trial]:
    if "mutate" not in options and "mutants" not in options:
        return []
    from covbot.pipeline.mutants import trials_to_pack
    from covbot.pipeline.session import open_session

    return trials_to_pack(open_session(host, options), reports, sources)


def _edited_source(repository: Repository) -> list[str]:
    """The source files that are not as the commit has them, the new and the deleted ones too."""
    options = "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules"
    paths = *repository.git.names("diff", *options, repository.head, "--"), *repository.untracked
    return [path for path in paths if language_name(path)]


def _delete_packs_of_other_code(folder: Path, new: PackName) -> None:
    """A laptop or a reused workspace still has this step's packs from earlier runs, which would be refused as stale."""
    for file in folder.glob(f"*{PACK_SUFFIX}"):
        old = PackName.parse(file.stem)
        if old and old.key == new.key and old.code != new.code:
            file.unlink(missing_ok=True)
