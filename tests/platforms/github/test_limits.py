"""GitHub's limits on sizes and requests. The stand-in refuses whatever exceeds a size."""

from tests.platforms.github.scenes import add_striped, pull, reported, restock, store


def test_usual_run_makes_at_most_seven_requests(github, project):
    store(github, project)
    job = pull(github, restock(project))
    github.add_comment("<!-- covbot -->\nA pasted copy")
    for _ in "started", "edited":
        github.requests.clear()
        job.publish("--project-target=auto")
        assert len(github.requests) <= 7 and len(github.writes) == 3


def test_three_thousand_files_directly_and_through_the_relay(github, project):
    hits = add_striped(project, [f"src/depot/{'長い名前/' * 8}module_{number}.py" for number in range(3100)], 10)
    arguments = "--target=80", "--project-target=40", "--max-annotations=1000"
    job = reported(github.runner.pull_request(project), hits)
    assert job.publish(*arguments).code == 1 and len(github.requests) <= 30
    direct, ranges = github.comment, github.check().ranges
    assert len(set(ranges)) == len(ranges) == 1000 and "14,500 annotations left out" in direct
    for text in direct, github.check().summary, job.summary:
        assert "50.00%" in text and "more files, left out" in text and text.endswith("</sub>\n")

    github.comments.clear()
    fork = reported(github.runner.pull_request(project, fork=True), hits)
    fork.publish(*arguments)
    fork.upload_result()
    github.requests.clear()
    assert github.runner.workflow_run(fork).covbot("relay").code == 0
    assert (github.comment, github.check().ranges) == (direct, ranges) and len(github.requests) <= 30


def test_template_that_ignores_the_limit_is_cut(github, job):
    job.write({"comment.j2": "{{ '🐍' * 70000 }}"}).publish("--template=comment.j2", "--name=" + "🐍" * 60)
    assert "left out, to fit the size limit" in github.comment and len(github.comment.encode()) <= 65_536
