"""Review comments as line marks, against a real server."""

from tests.support.gitea.server import ADMIN
from tests.support.gitea.site import start_lossy_proxy
from tests.support.project import RESTOCK, ROUTES, STOCK, SUITE

DETOUR = "\n\ndef detour(distance):\n    return distance * 2\n"
MARKED = "--annotations", "missed"


def places(gitea):
    return sorted((comment["path"], comment["position"]) for comment in gitea.line_comments())


def open_with_two_gaps(gitea):
    gitea.work.append(STOCK, RESTOCK).append(ROUTES, DETOUR).commit()
    gitea.open_pull_request()
    return gitea.next_job()


def push_and_publish(gitea):
    gitea.work.commit()
    gitea.push()
    job = gitea.next_job()
    job.publish(*MARKED)
    return job


def test_marks_follow_the_code_and_go_when_it_is_tested(gitea):
    job = open_with_two_gaps(gitea)
    lossy = job.publish(*MARKED, GITHUB_API_URL=gitea.inside(start_lossy_proxy))
    assert "Marked 2 places" in lossy.err and len(gitea.comments()) == 1
    first = gitea.line_comments()
    assert places(gitea) == [(ROUTES, 11), (STOCK, 19)]
    assert "Added lines 18 - 19 were not covered by tests." in first[1]["body"]
    assert "No test calls `restock`" in first[1]["body"]

    job.publish(*MARKED, "--name", "slow")
    job.publish(*MARKED)
    assert (gitea.line_comments()[:2], len(places(gitea))) == (first, 4)
    job.publish("--annotations", "none", "--name", "slow")
    assert gitea.line_comments() == first

    gitea.work.append(SUITE, "routes.detour(1)\n").write({STOCK: "# Shelves.\n" + gitea.work.read(STOCK)})
    push_and_publish(gitea)
    assert places(gitea) == [(STOCK, 20)]

    gitea.work.append(SUITE, "stock.restock({'count': 1}, 2)\n")
    push_and_publish(gitea)
    assert gitea.api("GET", "/pulls/1/reviews") == []


def test_what_people_wrote_stays(gitea):
    gitea.work.write({"src/depot/bins.py": "def empty():\n    return 0\n", "src/depot/vans.py": DETOUR.lstrip()})
    gitea.work.append(SUITE, "from depot import bins, vans\n")
    job = open_with_two_gaps(gitea)
    job.publish(*MARKED)
    bins, routes, stock, _ = gitea.line_comments()
    # The page's reply joins covbot's review. One through the API is a review of its own, here on the second page.
    reply = {"origin": "timeline", "side": "proposed", "line": 19, "path": STOCK, "content": "Tested elsewhere."}
    reply |= {"reply": stock["pull_request_review_id"], "single_review": "true"}
    gitea.visit(f"{gitea.url}/pulls/1/files/reviews/comments", reply)
    gitea.api("POST", "/pulls/1/reviews", {"event": "COMMENT", "body": "Looks fine."})
    answer = {"path": ROUTES, "new_position": 11, "body": "Will do."}
    gitea.api("POST", "/pulls/1/reviews", {"event": "COMMENT", "comments": [answer]})
    resolve = {"origin": "timeline", "action": "Resolve", "comment_id": bins["id"]}
    gitea.visit(f"{gitea.url}/issues/resolve_conversation", resolve)

    gitea.work.append(SUITE, "routes.detour(1)\nvans.detour(1)\n")
    push_and_publish(gitea).publish(*MARKED)

    left = gitea.line_comments()
    assert [comment["id"] for comment in left[:3]] == [bins["id"], routes["id"], stock["id"]]
    assert [comment["body"] for comment in left[3:]] == ["Tested elsewhere.", "Will do."]
    assert (left[1]["body"].count("no longer marks this line"), left[2]["body"]) == (1, stock["body"])


def test_a_draft_review_of_the_tokens_owner_is_not_submitted(gitea):
    job = open_with_two_gaps(gitea)
    draft = {"path": STOCK, "new_position": 17, "body": "Not sure about this yet."}
    gitea.api("POST", "/pulls/1/reviews", {"event": "PENDING", "body": "Draft", "comments": [draft]})

    result = job.publish(*MARKED, GITHUB_TOKEN=gitea.token(ADMIN))

    assert (result.code, len(gitea.comments())) == (1, 1) and "a review in draft" in result.err
    assert [review["state"] for review in gitea.api("GET", "/pulls/1/reviews")] == ["PENDING"]
