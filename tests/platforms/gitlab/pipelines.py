"""GitLab CI's variables, set by hand from its documentation."""

from tests.support.gitlab import JOB_TOKEN, NUMBER, PROJECT, PROJECT_ID, TOKEN

FORK = {"CI_PROJECT_ID": "77", "CI_PROJECT_PATH": "visitor/depot", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "77"}


def branch_pipeline(gitlab):
    server = {"CI": "true", "GITLAB_CI": "true", "CI_SERVER_URL": gitlab.url, "CI_API_V4_URL": f"{gitlab.url}/api/v4"}
    project = {"CI_PROJECT_ID": PROJECT_ID, "CI_PROJECT_PATH": PROJECT, "CI_DEFAULT_BRANCH": "main"}
    return server | project | {"CI_COMMIT_BRANCH": "main", "CI_JOB_TOKEN": JOB_TOKEN, "GITLAB_TOKEN": TOKEN}


def merge_request_pipeline(gitlab, project):
    """A detached one, for the project's `topic`."""
    request = {
        "EVENT_TYPE": "detached",
        "IID": str(NUMBER),
        "PROJECT_ID": PROJECT_ID,
        "PROJECT_PATH": PROJECT,
        "SOURCE_PROJECT_ID": PROJECT_ID,
        "TARGET_BRANCH_NAME": "main",
        "DIFF_BASE_SHA": project.sha("main"),
    }
    commit = {"CI_COMMIT_BRANCH": "", "CI_COMMIT_SHA": project.sha("topic")}
    return branch_pipeline(gitlab) | commit | {f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()}
