"""A list that is too long to make on a real Gitea, so this runs against a stand-in."""

import contextlib

from tests.platforms.github.scenes import reported, restock
from tests.support.github.wire import Response, Server


def test_comments_without_end_are_reported_and_get_no_second_comment(project):
    """covbot's own comment may be on a page that was never read."""
    seen = []

    def answer(request):
        seen.append(request)
        if request.method == "GET" and request.path.endswith("/issues/1/comments"):
            return Response.of(200, [{"id": int(request.query["page"]), "body": "+1", "user": {"id": 7}}])
        return Response.of(200, {"id": 1})

    with contextlib.closing(Server(answer)) as server:
        env = {"GITEA_SERVER_URL": server.url, "GITEA_REPOSITORY": "acme/depot", "GITEA_TOKEN": "0123456789abcdef"}
        options = "--pr=1", "--base=main", "--target=0", "--annotations=none", "--waiver-label="
        result = reported(restock(project)).covbot("publish", *options, env=env)
    assert result.code == 0 and "Could not post the comment: the list has more than 100 pages" in result.err
    assert [request.method for request in seen if request.path.endswith("/comments")] == ["GET"] * 100
