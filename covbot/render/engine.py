"""Jinja, sandboxed, over the templates that covbot ships."""

from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment


def built_in_templates() -> BaseLoader:
    """A wheel holds them inside the package; a source checkout holds them beside it."""
    package = Path(__file__).parent.parent
    inside = package / "templates"
    return FileSystemLoader(inside if inside.is_dir() else package.parent / "templates")


def environment(loader: BaseLoader | None = None, **options: Any) -> ImmutableSandboxedEnvironment:
    """Escapes for HTML and XML unless the options say otherwise."""
    defaults: dict[str, Any] = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True}
    return ImmutableSandboxedEnvironment(
        loader=loader or built_in_templates(),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        optimized=False,  # folding constants costs more than it saves where a template is rendered a few times
        **defaults | options,
    )
