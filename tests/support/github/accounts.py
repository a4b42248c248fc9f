"""Who is asking, and what they may do."""

import base64
import secrets
from dataclasses import dataclass, field

from tests.support.github.wire import Refusal

ACTIONS_BOT = {"login": "github-actions[bot]", "id": 41898282, "type": "Bot"}
APP_BOT = {"login": "acme-ci[bot]", "id": 9001, "type": "Bot"}
PERSON = {"login": "maria", "id": 583, "type": "User"}

SCOPES = ("actions", "checks", "contents", "pull-requests", "statuses")
LEVELS = ("none", "read", "write")
READ_ONLY = dict.fromkeys(SCOPES, "read")


@dataclass
class Token:
    """Scopes that `permissions` does not name are writable."""

    identity: dict
    permissions: dict
    value: str = field(default_factory=lambda: f"standin-{secrets.token_hex(16)}", repr=False)

    def __post_init__(self):
        assert set(self.permissions) <= set(SCOPES) and set(self.permissions.values()) <= set(LEVELS)

    @property
    def basic(self):
        """As git sends it."""
        return base64.b64encode(f"x-access-token:{self.value}".encode()).decode()

    @property
    def is_installation(self):
        return self.identity["type"] == "Bot"

    def allows(self, scope, level):
        return LEVELS.index(self.permissions.get(scope, "write")) >= LEVELS.index(level)

    def demand(self, scope, level):
        if not self.allows(scope, level):
            holder = "integration" if self.is_installation else "personal access token"
            accepted = {"X-Accepted-GitHub-Permissions": f"{scope.replace('-', '_')}={level}"}
            raise Refusal(403, f"Resource not accessible by {holder}", accepted)
