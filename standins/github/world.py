"""All of one stand-in's state, and the ways to find things in it."""

import itertools
import secrets
from pathlib import Path
from typing import Literal, TypeVar

from standins.github.errors import not_found
from standins.github.git import GitStore
from standins.github.model import App, Installation, Node, Repo, RepoNode, User, node_id
from standins.github.webhooks import Webhooks

APP_SLUG = "ozflow-standin"

NodeT = TypeVar("NodeT", bound=Node)
RepoNodeT = TypeVar("RepoNodeT", bound=RepoNode)


class World:
    def __init__(self, site: str, directory: Path) -> None:
        self.site = site
        self.nodes: dict[str, Node] = {}
        self.users: dict[str, User] = {}
        self.repos: dict[str, Repo] = {}
        self._directory = directory
        # Random, so that durable state from an earlier start names nothing here; and within GraphQL's Int.
        self._ids = itertools.count(100_000_000 + secrets.randbelow(1_900_000_000))
        self.app = App(id=self.next_id(), slug=APP_SLUG, owner=self.add_user("acme", "Organization"))
        self.bot = self.add_user(f"{APP_SLUG}[bot]", "Bot")
        self.bot.app = self.app
        self.webhooks = Webhooks(self.app.id)

    def next_id(self) -> int:
        return next(self._ids)

    def add(self, node: NodeT) -> NodeT:
        self.nodes[node.node_id] = node
        return node

    def add_user(self, login: str, kind: Literal["User", "Bot", "Organization"]) -> User:
        user = User(
            id=self.next_id(), site=self.site, login=login, type=kind, created_at="2020-01-01T00:00:00Z"
        )
        self.users[login.lower()] = user
        return self.add(user)

    def add_repo(self, owner: User, name: str, default_branch: str, parent: Repo | None = None) -> Repo:
        repo_id = self.next_id()
        git = GitStore(self._directory / f"{repo_id}.git", default_branch, parent.git if parent else None)
        repo = Repo(id=repo_id, owner=owner, name=name, default_branch=default_branch, git=git, parent=parent)
        self.repos[repo.full_name.lower()] = repo
        return self.add(repo)

    def find_user(self, login: str) -> User | None:
        return self.users.get(login.lower())

    def find_repo(self, full_name: str) -> Repo | None:
        return self.repos.get(full_name.lower())

    def find_fork(self, repo: Repo, owner: User) -> Repo | None:
        return next(
            (fork for fork in self.repos.values() if (fork.parent, fork.owner) == (repo, owner)), None
        )

    def find_installation(self, installation_id: int) -> Installation | None:
        found = self.nodes.get(node_id(Installation.PREFIX, installation_id))
        return found if isinstance(found, Installation) else None

    def get(self, kind: type[RepoNodeT], repo: Repo, database_id: int) -> RepoNodeT:
        found = self.nodes.get(node_id(kind.PREFIX, database_id))
        if not isinstance(found, kind) or found.repo is not repo:
            raise not_found()
        return found
