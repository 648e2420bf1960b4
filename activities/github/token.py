"""A person's token in place of the App, for a run by hand."""

from datetime import UTC, datetime

from pydantic import SecretStr

from activities.errors import FinalError
from activities.github.connection import Connection, Grant
from activities.github.replies import check
from domain.names import Names
from domain.people import Actor

# GitHub Actions' own token may not ask who it is.
_ACTIONS = Actor(login="github-actions[bot]", type="Bot")


class GitHubToken(Connection):
    def __init__(self, api_url: str, token: SecretStr) -> None:
        super().__init__(api_url)
        # Only an App can create check runs. Whether the token can push shows when it tries.
        self._grant = Grant(
            token=token, expires_at=datetime.max.replace(tzinfo=UTC), permissions={"contents": "write"}
        )
        self._owner: Actor | None = None

    async def identify(self, names: Names) -> Names:
        if self._owner is None:
            response = await self.send("GET", f"{self.api_url}/user", self._grant.token.get_secret_value())
            if response.status_code == 401:
                raise FinalError("GitHub does not accept GITHUB_TOKEN.")
            is_integration = response.status_code == 403 and "by integration" in response.text
            if not is_integration:
                check(response)
            self._owner = _ACTIONS if is_integration else Actor.model_validate(response.json())
        return names.model_copy(update={"acting_as": self._owner})

    async def installation_of(self, repo: str) -> int:
        return 0

    async def grant(self, installation_id: int, rejected: Grant | None = None) -> Grant:
        return self._grant
