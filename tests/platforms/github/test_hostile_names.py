"""Names from a pull request stay text in Markdown, links and workflow commands, and the token stays secret."""

import html
import re
from urllib.parse import unquote

import cmarkgfm
import pytest

from tests.platforms.github.scenes import add_striped, commands, pull, reported, restock, store
from tests.support.project import STOCK, cobertura

NAMES = [
    "a|b `<img src=x>` [c](d) ##[error].py",
    "``x`` </details> <!-- *y* @acme #1.py",
    "close) ![i](j) %0A ?q#frag, k: v.py",
    "back\\|slash.py",
    "line\n::error::injected\r::stop-commands::x.py",
    "\u202eyp.\x1b[31m.py",
]
OWN_TAGS = {"h3", "p", "ul", "li", "strong", "code", "pre", "a", "sub", "details", "summary", "blockquote"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def rendered(markdown):
    page = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert set(re.findall(r"<(\w+)", page)) <= OWN_TAGS and page.count("<!--") <= 1
    assert page.count("<details>") == page.count("</details>")
    # GitHub links mentions and issue numbers everywhere but in code.
    assert not re.search(r"@acme|#1\b", re.sub(r"<code.*?</code>|<[^>]*>", "", page, flags=re.DOTALL))
    return page


def links(page):
    return [html.unescape(link) for link in re.findall(r'href="([^"]*)"', page)]


def obeyed(result):
    log = result.out + result.err
    assert "##[" not in log and "\x1b" not in log
    return {match[1] for line in re.split(r"[\r\n]", log) if (match := re.match(r"\s*::([\w-]+)", line))}


@pytest.mark.parametrize("name", [name for name in NAMES if "\\" not in name and "\x1b" not in name])
def test_measured_file(github, project, name):
    path = f"src/depot/{name}"
    report = {"coverage.xml": cobertura(add_striped(project, [path], 2))}
    job = github.runner.pull_request(project).write(report)
    assert obeyed(job.publish()) == set() and github.check().ranges == [(path, 2, 2)]
    for text in github.comment, github.check().summary, job.summary:
        page = rendered(text)
        assert {unquote(link.partition("#")[0]) for link in links(page)} == {
            f"{github.clone_url}/blob/{project.sha()}/{path}"
        }
        assert page.count("<td") == 3
        assert not name.isprintable() or f"<code>{path}</code>" in html.unescape(page)

    result = github.runner.pull_request(project, fork=True).write(report).publish()
    (warning,) = commands(result, "warning")
    place = dict(pair.split("=", 1) for pair in warning.split("::")[1].removeprefix("warning ").split(","))
    assert obeyed(result) == {"warning"} and unquote(place["file"]) == path.replace("##[", "## [")


def test_unmeasured_and_undecodable_files(github, project):
    paths = [f"lib/{name}" for name in [*NAMES, "caf\udce9.py"]]
    add_striped(restock(project), paths, 2)
    job = pull(github, project)
    assert obeyed(job.publish()) == obeyed(job.publish("--format=json")) == set()
    page = rendered(github.comment)
    assert sum("/lib/" in link for link in links(page)) == len(paths)
    assert all(link.startswith(github.clone_url) for link in links(page))


@pytest.mark.parametrize("with_baseline", [False, True])
def test_base_branch(github, project, with_baseline):
    if with_baseline:
        store(github, project)
    job = pull(github, restock(project))
    job.edit("../event.json", '"ref": "main"', '"ref": "```<img/src=x>|@acme#1](x)"')
    assert obeyed(job.publish()) == set() and "&lt;img/src=x&gt;" in rendered(github.comment)


def test_source_cannot_leave_its_fence(github, project):
    restock(project).edit(STOCK, "+= count", "+= count  # ``` </details> <img src=x> ##[error]").commit()
    assert obeyed(pull(github, project).publish()) == set() and "&lt;img src=x&gt;" in rendered(github.comment)


def test_error_message(github, job):
    job.publish()
    result = reported(job, {"x/<img src=x> ##[error] @acme.py": [1]}).publish()
    assert obeyed(result) == {"error"} and "No coverage verdict" in rendered(github.comment)


@pytest.mark.parametrize("fork", [False, True])
def test_token_in_a_report_or_an_answer_is_not_repeated(github, project, fork):
    """The job audits its log, its files and its requests for the token."""
    job = pull(github, restock(project), fork=fork)
    github.fail("GET", "/comments", status=400, message=f"Bad header: token {job.token.value}")
    assert "Bad header: token ***" in job.publish().err
    assert job.publish(f"missing-{job.token.value}.xml").refused("missing-***.xml")
    job.publish(f"--base={job.token.value}", env={"GIT_TRACE": "1", "GIT_TRACE_CURL": "1", "GIT_TRACE_REDACT": "0"})
    assert "***" in job.summary
