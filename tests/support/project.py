"""Real git repositories, real coverage.py runs, and covbot run on them."""

import atexit
import functools
import io
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.support.coveragepy import run_coverage

STOCK = "src/depot/stock.py"
ROUTES = "src/depot/routes.py"
SUITE = "tests/suite.py"
WORKFLOW = ".github/workflows/covbot.yml"

RESERVE = """\
def reserve(shelf, wanted):
    taken = min(shelf['count'], wanted)
    shelf['count'] -= taken
    return taken
"""
AUDIT = """

def audit(shelves):
    empty = [shelf for shelf in shelves if not shelf['count']]
    names = sorted(shelf['name'] for shelf in empty)
    report = 'empty: {} of {}'.format(
        ', '.join(names),
        len(shelves),
    )
    return report
"""
# Appended to STOCK it lands on lines 17 to 19, and only its `def` runs unless the suite calls it.
RESTOCK = """

def restock(shelf, count):
    shelf['count'] += count
    return shelf
"""
# 14 statements, of which the suite runs 10: nothing calls `audit`.
DEPOT = {
    ".gitignore": "*.xml\n*.info\n*.json\n*.out\n.coverage\n__pycache__/\n",
    "README.md": "# depot\n",
    "src/depot/__init__.py": "",
    STOCK: RESERVE + AUDIT,
    ROUTES: "SPEED = 50\n\n\ndef hours(distance):\n    driving = distance / SPEED\n    rest = driving // 4\n"
    "    return driving + rest\n",
    SUITE: "from depot import routes, stock\n\nstock.reserve({'count': 3}, 2)\nroutes.hours(100)\n",
}
_GIT_SETTINGS = str(Path(__file__).with_name("gitconfig"))


def clean_environment(**extra):
    """The caller's environment without anything that git or covbot reacts to."""
    noise = ("GIT_", "GITHUB_", "RUNNER_", "COVBOT_", "NO_COLOR", "FORCE_COLOR", "COLUMNS")
    noise += (
        "CI_",
        "GITLAB_",
        "GITEA_",
        "FORGEJO_",
        "JENKINS_URL",
        "BUILDKITE",
        "TF_BUILD",
        "BUILD_BUILDURI",
        "CIRCLE",
    )
    kept = {name: value for name, value in os.environ.items() if name != "CI" and not name.startswith(noise)}
    git = {"GIT_CONFIG_GLOBAL": _GIT_SETTINGS, "GIT_CONFIG_NOSYSTEM": "1"}
    return kept | git | {"NO_PROXY": "127.0.0.1"} | extra


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code != 2, self.err
        return json.loads(self.out)

    @property
    def patch(self):
        """Hits and lines."""
        return self.json["patch"]["hits"], self.json["patch"]["lines"]

    @property
    def warnings(self):
        return {warning["code"] for warning in self.json["warnings"]}

    def file(self, path):
        return next(entry for entry in self.json["files"] if entry["path"] == path)

    def gate(self, name):
        return next(entry for entry in self.json["gates"] if entry["name"] == name)

    def refused(self, *words):
        return self.code == 2 and all(word in self.err for word in words)


def run_covbot(*arguments, cwd, env=None, stdin=b""):
    """Runs covbot in this process."""
    from covbot.cli.main import main
    from covbot.host import Host

    out, err = io.StringIO(), io.StringIO()
    host = Host(Path(cwd), clean_environment(**env or {}), io.BytesIO(stdin), out, err, sleep=lambda _: None)
    result = Result(main([str(argument) for argument in arguments], host), out.getvalue(), err.getvalue())
    assert "a bug in covbot" not in result.err, result.err
    return result


@dataclass
class Project:
    root: Path

    @classmethod
    def start(cls, root, files):
        """The files are committed on `main`, and `topic` is checked out."""
        if files != DEPOT or root.exists():
            return cls(root)._create(files)
        shutil.copytree(_prepared_depot(), root, copy_function=shutil.copyfile)
        return cls(root)

    def _create(self, files):
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--template=", "--initial-branch=main")
        for folder in "hooks", "info":
            (self.root / ".git" / folder).mkdir(exist_ok=True)
        self.write(files).commit().git("switch", "--quiet", "--create", "topic")
        return self

    def git(self, *arguments, stdin=None):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(
            ["git", *who, *arguments],
            cwd=self.root,
            env=clean_environment(),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def sha(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def write(self, files):
        """Text or bytes are written; `None` deletes."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def append(self, path, text):
        return self.write({path: self.read(path) + text})

    def edit(self, path, old, new):
        assert old in self.read(path)
        return self.write({path: self.read(path).replace(old, new)})

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Work")
        return self

    def switch(self, branch):
        self.git("checkout", "--quiet", branch)
        return self

    def land(self, files):
        """Commits the files on `main`, and starts `topic` afresh from there."""
        self.switch("main").write(files).commit().git("switch", "--quiet", "--force-create", "topic")
        return self

    def measure(self, report="coverage.xml", *options, suite=SUITE):
        """Runs the suite under coverage.py. The report's name picks its format; options replace `--source`."""
        env = clean_environment(PYTHONPATH="src", PYTHONDONTWRITEBYTECODE="1")
        env = {name: value for name, value in env.items() if not name.startswith("COVERAGE_")}
        scope = [] if any(option.startswith(("--source", "--include")) for option in options) else ["--source=src"]
        steps = [["run", *scope, *options, suite]]
        if report != ".coverage":
            steps.append([{".xml": "xml", ".json": "json", ".info": "lcov"}[Path(report).suffix], "-q", "-o", report])
        for step in steps:
            run_coverage(step, self.root, env)
        return self if report == ".coverage" else self.write({".coverage": None})

    def covbot(self, *arguments, env=None, stdin=b""):
        return run_covbot(*arguments, cwd=self.root, env=env, stdin=stdin)

    def check(self, *arguments, env=None, stdin=b""):
        return self.covbot("check", "--format", "json", *arguments, env=env, stdin=stdin)

    def comment(self, *arguments):
        result = self.covbot("check", "--format", "markdown", *arguments)
        assert result.code != 2, result.err
        return result.out


@functools.cache
def _prepared_depot():
    """Most tests start from the same commit, so it is made once and copied."""
    folder = Path(tempfile.mkdtemp(prefix="depot-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Project(folder)._create(DEPOT).root


def assignments(count, name="item"):
    """A Python module of distinct one-line statements."""
    return "".join(f"{name}{number} = {number}\n" for number in range(count))


def lcov(files):
    """From `{path: hits}`, where hits is a list from line 1 or a mapping from line to count."""
    return "".join(
        f"SF:{path}\n" + "".join(f"DA:{line},{count}\n" for line, count in _rows(hits)) + "end_of_record\n"
        for path, hits in files.items()
    )


def cobertura(files, sources=()):
    """Takes what `lcov` takes."""
    roots = "".join(f"<source>{source}</source>" for source in sources)
    classes = "".join(
        f"<class filename={quoteattr(path)}><lines>"
        + "".join(f'<line number="{line}" hits="{count}"/>' for line, count in _rows(hits))
        + "</lines></class>\n"
        for path, hits in files.items()
    )
    return (
        f"<coverage><sources>{roots}</sources><packages><package><classes>\n{classes}"
        "</classes></package></packages></coverage>\n"
    )


def _rows(hits):
    return hits.items() if isinstance(hits, dict) else enumerate(hits, 1)
