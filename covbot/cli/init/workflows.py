"""The workflows that `covbot init` writes."""

import re
from typing import Literal

from covbot.cli.init.recipe import Recipe
from covbot.render.engine import environment

GatesAs = Literal["checks", "statuses"]


def workflow(recipe: Recipe | None, *, branch: str, action: str, target: str | None, gates_as: GatesAs) -> str:
    """Without a recipe, the test step fails until it is edited."""
    # A branch filter is a pattern, in which these characters have a meaning.
    branch_filter = re.sub(r"[*?+!\[\]]", r"\\\g<0>", branch)
    return _render(
        "workflow.yml.j2", recipe=recipe, branch_filter=branch_filter, action=action, target=target, gates_as=gates_as
    )


def relay_workflow(*, action: str, gates_as: GatesAs) -> str:
    return _render("workflow-relay.yml.j2", action=action, gates_as=gates_as)


def _render(template: str, **variables: object) -> str:
    engine = environment(autoescape=False)
    engine.filters["quoted"] = lambda text: "'" + text.replace("'", "''") + "'"
    return engine.get_template(template).render(variables)
