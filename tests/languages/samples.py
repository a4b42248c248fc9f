"""The sample projects in tests/fixtures/languages, whose README describes the form of their cases."""

import difflib
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.project import Project

SAMPLES = Path(__file__).parents[1] / "fixtures" / "languages"
_EDIT = re.compile(r"«(.*?)¦(.*?)»", re.S)


@dataclass
class Case:
    sample: str
    path: str
    name: str
    verdicts: dict[str, str]  # by the report's name
    snippet: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)  # with the first report

    def diff(self):
        now = (SAMPLES / self.sample / "project" / self.path).read_text(encoding="utf-8")
        lines = (text.splitlines(keepends=True) for text in (self._before(now), now))
        return "".join(difflib.unified_diff(*lines, f"a/{self.path}", f"b/{self.path}")).encode()

    def _before(self, now):
        if not self.snippet:
            return (SAMPLES / self.sample / "other-style" / Path(self.path).name).read_text(encoding="utf-8")
        cut = ""
        for snippet in "\n".join(self.snippet).split("\n&\n"):
            present = re.escape(_EDIT.sub(r"\2", snippet)).replace("…", "(?s:.*?)")
            (found,) = re.finditer(present, now)
            now = now[: found.start()] + _EDIT.sub(r"\1", snippet).replace("…", cut) + now[found.end() :]
            cut = found[0]
        return now


def read_cases(sample):
    cases, path, reports = [], "", []
    for line in (SAMPLES / sample / "cases.txt").read_text(encoding="utf-8").splitlines():
        mark, text = line[:1], line[2:]
        if mark == "#":
            path, *reports = text.split()
        elif mark == "|":
            cases[-1].snippet.append(text)
        elif mark == ">":
            cases[-1].advice.append(text)
        elif mark == "@":
            names, verdict = text.split(" => ")
            cases[-1].verdicts.update(dict.fromkeys(names.split(), verdict))
        elif line:
            name, verdict = line.rsplit(" => ", 1)
            cases.append(Case(sample, path, name, dict.fromkeys(reports, verdict)))
    return cases


def start_sample(sample, root):
    """A repository with the sample's files. One commit serves all cases, since each brings its own diff."""
    project = Project(Path(shutil.copytree(SAMPLES / sample / "project", root)))
    project.git("init", "--quiet", "--template=", "--initial-branch=main")
    return project.commit()


def judge(project, case, report):
    """The verdict, such as `2 hit, miss, uncalled refund`, and the advice."""
    document = project.check(SAMPLES / case.sample / report, "--diff", "-", stdin=case.diff()).json
    patch, (file,) = document["patch"], document["files"]
    counts = Counter(hit=patch["hits"], partial=patch["partials"], miss=patch["misses"])
    words = [state if count == 1 else f"{count} {state}" for state, count in counts.items() if count]
    words += sorted({entry["reason"] for entry in file["uncounted"]} - {"not-code"})
    words += ["unlisted"] * bool(file["unlisted_lines"] or file["state"] == "unmeasured")
    words += [f"uncalled {entry['function']}" for entry in document["uncalled"]]
    words += ["unparsed" for warning in document["warnings"] if warning["code"] == "unparsed"]
    return ", ".join(words) or "nothing", [entry["text"] for entry in document["advice"]]
