"""The running GitHub stand-in, as tests, the demo and benchmarks control it."""

import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from standins.github.access import Actor
from standins.github.actions.labels import define_label
from standins.github.calls import Call
from standins.github.credentials import Credentials
from standins.github.git import Files
from standins.github.model import Installation, Repo, Role, User
from standins.github.person import Person
from standins.github.routes import build_app
from standins.github.traffic import Traffic
from standins.github.webhooks import loopback_client
from standins.github.world import World
from standins.seed import SEED_FILES, SEED_LABELS
from standins.serving import loopback_socket, serve, url_of

# Who has a role in every repository. "outsider" exists too, and has none.
CAST: dict[str, Role] = {
    "maintainer": "admin",
    "collaborator": "write",
    "private-member": "write",
    "triager": "triage",
    "oz-agent": "write",
    "automation[bot]": "write",
}


class GitHubService:
    def __init__(self, base_url: str, directory: Path) -> None:
        self.base_url = base_url
        self.api_url = f"{base_url}/api/v3"
        self.world = World(base_url, directory)
        self.app_id = self.world.app.id
        self.bot_login = self.world.bot.login
        self.credentials = Credentials(self.app_id)
        self.private_key = self.credentials.private_key
        self.traffic = Traffic(build_app(self.world, self.credentials), self.world, self.credentials)
        self.faults = self.traffic.faults
        self.webhooks = self.world.webhooks
        self._client = loopback_client(timeout=60)
        for login in (*CAST, "outsider"):
            self.user(login)
        self.user("private-member").private_member = True

    @classmethod
    @asynccontextmanager
    async def start(cls, directory: Path, *, latency_ms: float = 0) -> AsyncIterator[Self]:
        """Repositories are kept in a new folder under `directory`, and removed at the end."""
        with _scratch_folder(directory) as folder, loopback_socket() as listener:
            service = cls(url_of(listener), Path(folder))
            service.traffic.latency_ms = latency_ms
            async with serve(service.traffic, listener):
                try:
                    yield service
                finally:
                    service.faults.clear()
                    service.webhooks.url = None
                    await service.webhooks.aclose()
                    await service._client.aclose()

    async def create_repo(
        self,
        name: str | None = None,
        files: Files | None = None,
        *,
        seeded: bool = True,
        labels: Mapping[str, tuple[str, str]] = SEED_LABELS,
        default_branch: str = "main",
        private: bool = False,
        installation: Installation | None = None,
    ) -> Repo:
        """`files` go on top of the seed's, where None removes one. No webhook is sent.

        Unless it is given one, the repository has an installation of its own, and so its own limits.
        """
        owner_login, _, name = (name or f"widgets-{self.world.next_id()}").rpartition("/")
        owner_login = owner_login or self.world.app.owner.login
        owner = self.world.find_user(owner_login) or self.world.add_user(owner_login, "Organization")
        if self.world.find_repo(f"{owner.login}/{name}"):
            raise ValueError(f"{owner.login}/{name} already exists")
        repo = self.world.add_repo(owner, name, default_branch)
        repo.private, repo.roles, repo.teams = private, CAST.copy(), {"maintainers"}
        repo.installation = installation or self.world.add(
            Installation(id=self.world.next_id(), account=owner)
        )
        repo.installation.repos.append(repo)
        for label, (color, description) in labels.items():
            define_label(self.world, repo, label, color, description)
        content = {**(SEED_FILES if seeded else {}), **(files or {})}
        sha = await repo.git.write_commit(
            None, content, "Start the project", self.user("maintainer").signature()
        )
        await repo.git.set_refs({f"refs/heads/{default_branch}": sha})
        return repo

    def user(self, login: str) -> User:
        """The account is made on first use. A login that ends in "[bot]" is a bot's."""
        return self.world.find_user(login) or self.world.add_user(
            login, "Bot" if login.endswith("[bot]") else "User"
        )

    def token_of(self, login: str) -> str:
        return self.credentials.personal_token(self.user(login))

    def person(self, login: str, repo: Repo, role: Role | None = None) -> Person:
        if role:
            repo.roles[login] = role
        return Person(self.world, self._client, Actor(self.user(login)), self.token_of(login), repo)

    def as_app(self, repo: Repo) -> Person:
        """Acts with a fresh installation token, so its requests are recorded, limited and open to faults."""
        actor = Actor(self.world.bot, self.installation(repo))
        return Person(self.world, self._client, actor, self.credentials.mint(actor), repo)

    def installation(self, repo: Repo) -> Installation:
        if repo.installation is None:
            raise LookupError(f"The App is not installed on {repo.full_name}")
        return repo.installation

    def calls(self, repo: Repo | None = None, *, git: bool = False) -> list[Call]:
        """The App's API requests, oldest first; with `git`, its fetches and pushes too."""
        return [
            call for call in self.traffic.calls if repo in (None, call.repo) and (git or call.kind != "git")
        ]

    def expire_tokens(self, repo: Repo | None = None) -> None:
        self.credentials.expire(self.installation(repo) if repo else None)


def _scratch_folder(directory: Path) -> tempfile.TemporaryDirectory[str]:
    directory.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="github-", dir=directory.resolve(), ignore_cleanup_errors=True)
