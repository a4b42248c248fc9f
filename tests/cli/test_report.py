"""`covbot report`, in a clone that has run no test."""

import json
import shutil
import subprocess
import time

import pytest

from tests.baseline.remotes import PREFIX, bare_remote, plant, stored
from tests.support.project import Project, assignments, clean_environment, lcov

pytestmark = pytest.mark.slow
ORDERS, CART, MOVED = "src/api/orders.py", "src/web/cart.py", "src/web/basket.py"
SETTINGS = '[components.shop]\npaths = ["src/web/"]\n\n[components.backend]\nflags = ["api"]\n'


def save(project, api, web, days_ago=0):
    """Commits, pushes and stores `main`."""
    project.git("add", "--all")
    who, when = ["-c", "user.name=Test", "-c", "user.email=test@example.com"], int(time.time()) - days_ago * 86400
    env = clean_environment(GIT_COMMITTER_DATE=f"{when} +0000")
    subprocess.run(["git", *who, "commit", "--quiet", "--allow-empty", "-mWork"], cwd=project.root, env=env, check=True)
    project.git("push", "--quiet", "origin", "main")
    project.write({"api.info": lcov(api), "web.info": lcov(web)})
    assert project.covbot("baseline", "save", "--flag=api=api.info", "--flag=web=web.info").code == 0


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """After `v1`, two lines of the orders lose their test, one is added without any, and the cart is renamed."""
    files = {ORDERS: assignments(4), CART: assignments(4, "cart"), ".gitignore": "*.info\n", "covbot.toml": SETTINGS}
    owners = {".github/CODEOWNERS": "/src/api/ @ada @shop/api\n", "CODEOWNERS": "* @unused\n"}
    project = Project.start(tmp_path_factory.mktemp("history") / "shop", files | owners).switch("main")
    bare_remote(project)
    save(project, {ORDERS: [1, 1, 1, 1]}, {CART: [1, 0, 0, 0]}, days_ago=100)
    project.git("push", "--quiet", "origin", "main:refs/tags/v1", ":topic")
    save(project.write({ORDERS: "first = 0\n" + assignments(4)}), {ORDERS: [0, 1, 1, 1, 1]}, {CART: [1, 0, 0, 0]}, 50)
    project.git("mv", CART, MOVED)
    save(project, {ORDERS: [0, 1, 1, 0, 0]}, {MOVED: [1, 1, 0, 0]})
    return project.root.parent / "origin.git"


@pytest.fixture
def origin(history, tmp_path):
    return Project(shutil.copytree(history, tmp_path / "origin.git"))


@pytest.fixture
def clone(origin, tmp_path):
    origin.git("clone", "--quiet", "--depth=1", origin.root.as_uri(), str(tmp_path / "clone"))
    return Project(tmp_path / "clone")


def report(clone, *arguments):
    return clone.covbot("report", "--format=json", *arguments).json


def hits(answer):
    return [
        (group["name"], group["base"] and group["base"]["hits"], group["head"]["hits"]) for group in answer["groups"]
    ]


def codes(answer):
    return [warning["code"] for warning in answer["warnings"]]


def test_default_branch_without_a_comparison(clone, origin):
    answer = report(clone)
    assert (answer["commit"], answer["head"]["percent"], answer["base"]) == (origin.sha("main"), 44.44, None)
    assert [point["percent"] for point in answer["trend"]] == [62.5, 55.55, 44.44]
    assert hits(answer) == [("src/api", None, 2), ("src/web", None, 2)]
    assert clone.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize(
    "by, groups",
    [
        ("folder", [("src/api", 4, 2), ("src/web", 1, 2)]),
        ("flag", [("api", 4, 2), ("web", 1, 2)]),
        ("component", [("backend", 4, 2), ("shop", 1, 2)]),
        ("owner", [("@ada", 4, 2), ("@shop/api", 4, 2), ("(no owner)", 1, 2)]),
    ],
)
def test_groups_since_a_tag(clone, by, groups):
    assert hits(report(clone, "--since=v1", f"--by={by}")) == groups


def test_what_got_worse_follows_lines_and_renames(clone):
    (file,) = report(clone, "--since=v1")["worse"]
    assert (file["path"], file["owners"]) == (ORDERS, ["@ada", "@shop/api"])
    assert (file["lost_lines"], file["untested_lines"]) == ([4, 5], [1])
    text = clone.covbot("report", "--since=v1").out
    assert text.startswith("Coverage of main fell from 62.50% to 44.44% since ")
    assert f"{ORDERS}:4  100.00% to 40.00%  @ada  @shop/api\n    lost coverage: lines 4-5\n" in text
    markdown = clone.covbot("report", "--since=v1", "--format=markdown").out
    assert f"| `{ORDERS}` | `@ada` `@shop/api` | 100.00% to 40.00% | lines 4-5 | line 1 |" in markdown


@pytest.mark.parametrize("days, percent, warned", [(30, 55.55, []), (90, 62.5, []), (365, 62.5, ["short-trend"])])
def test_since_some_days(clone, days, percent, warned):
    answer = report(clone, f"--since={days}d")
    assert (answer["base"]["percent"], codes(answer)) == (percent, warned)


def test_another_ref_ends_the_trend_there(clone):
    answer = report(clone, "v1")
    assert (answer["head"]["percent"], len(answer["trend"])) == (62.5, 1)


def test_short_id_that_a_shallow_clone_lacks(clone, origin):
    assert report(clone, origin.sha("v1")[:7])["head"]["percent"] == 62.5
    assert report(clone, "--since", origin.sha("main~1")[:7])["base"]["percent"] == 55.55


def test_later_commit_is_no_start(clone):
    assert clone.covbot("report", "v1", "--since=main").refused("main is later", "covbot report main")


def test_commit_without_a_snapshot_takes_an_earlier_ones_and_says_so(clone):
    stored_for = clone.sha()
    clone.commit().git("push", "--quiet")
    answer = report(clone)
    assert (answer["commit"], codes(answer)) == (stored_for, ["baseline-behind"])


def test_pruned_snapshots_stay_in_the_trend_and_obey_todays_settings(clone, origin):
    before = report(clone, "--since=v1", "--by=owner", "--ignore=src/web/")
    assert [point["percent"] for point in before["trend"]] == [100, 80, 40]
    for keep in 2, 1:
        assert clone.covbot("baseline", "prune", f"--keep-snapshots={keep}").out == "Deleted 1 snapshot.\n"
    after = report(clone, "--since=v1", "--by=owner", "--ignore=src/web/")
    assert (after["trend"], after["groups"], codes(after)) == (before["trend"], before["groups"], ["snapshot-pruned"])
    assert [(file["path"], file["lost_lines"]) for file in after["worse"]] == [(ORDERS, [])]
    assert clone.covbot("report", "v1", "--html=page.html").code == 0 and "62.50%" in clone.read("page.html")
    assert clone.covbot("report", "v1", "--by=flag").refused("was pruned")
    clone.covbot("baseline", "prune", "--keep-snapshots=0")
    assert stored(origin, "refs/covbot/") == set() and clone.covbot("report").refused("No snapshot", "each push")


def test_page_and_badge_hold_the_commit(clone):
    clone.write({ORDERS: "unsaved = 1\n"}).covbot("report", "--html=page.html", "--badge=badge.svg")
    assert "44.44%" in clone.read("badge.svg")
    assert "first = 0" in clone.read("page.html") and "unsaved" not in clone.read("page.html")


def test_page_leads_from_an_owner_to_the_lines(clone, browser):
    clone.covbot("report", "--since=v1", "--by=owner", "--html=page.html")
    browser.open(clone.root / "page.html")
    assert "@ada" in browser.evaluate("document.querySelector('#groups tbody tr').textContent")
    browser.click("#worse p.faint a")
    chosen = browser.evaluate("[...document.querySelectorAll('.chosen')].map(row => row.textContent)")
    assert len(chosen) == 2 and "item2" in chosen[0] and not browser.events("Runtime.exceptionThrown")


def test_questions_without_an_answer(clone, origin):
    assert clone.covbot("report", "v9").refused("'v9' is no branch")
    assert clone.covbot("report", "--format=ranges").refused("Choose one of text, markdown, json")
    assert clone.covbot("report", "--since", origin.sha("v1~1")).refused("No snapshot", origin.sha("v1")[:7])
    assert clone.write({"covbot.toml": ""}).covbot("report", "--by=component").refused("[components.NAME]")
    assert clone.write({"covbot.toml": 'since = "v1"\n'}).covbot("report").refused("no setting since")
    plant(origin, PREFIX + clone.sha(), b"?")
    assert clone.write({"covbot.toml": ""}).covbot("report").refused(clone.sha()[:7], "is damaged")
    shutil.rmtree(origin.root)
    result = clone.covbot("report", "--format=json")
    assert result.refused("Could not read the snapshots") and json.loads(result.out)["verdict"] == "error"
