"""Who is asking, and what they may do."""

from dataclasses import dataclass
from typing import get_args

from standins.github.errors import GitHubError, not_found
from standins.github.model import Installation, Repo, Role, User

ROLE_ORDER: tuple[Role, ...] = get_args(Role)
LEVELS = {None: 0, "read": 1, "write": 2}


def has_role(repo: Repo, user: User, role: Role) -> bool:
    return ROLE_ORDER.index(repo.role_of(user)) >= ROLE_ORDER.index(role)


def inaccessible() -> GitHubError:
    return GitHubError(403, "Resource not accessible by integration")


@dataclass(frozen=True)
class Actor:
    """A person, or the App through an installation token, which may have been narrowed."""

    user: User
    installation: Installation | None = None
    only_repos: frozenset[Repo] | None = None
    only_permissions: dict[str, str] | None = None

    def is_installed_on(self, repo: Repo) -> bool:
        covered = self.only_repos is None or repo in self.only_repos
        return self.installation is not None and repo.installation is self.installation and covered

    def is_granted(self, scope: str, level: str) -> bool:
        grants = [self.installation.permissions if self.installation else {}]
        if self.only_permissions is not None and scope != "metadata":
            grants.append(self.only_permissions)
        return all(LEVELS[grant.get(scope)] >= LEVELS[level] for grant in grants)

    def can_see(self, repo: Repo) -> bool:
        if self.installation:
            return not repo.private or self.is_installed_on(repo)
        return has_role(repo, self.user, "read")

    def can_write(self, repo: Repo, scope: str, role: Role) -> bool:
        """The App needs the permission `scope`; a person needs `role`."""
        if self.installation:
            return self.is_installed_on(repo) and self.is_granted(scope, "write")
        return has_role(repo, self.user, role)

    def require_read(self, repo: Repo, scope: str) -> None:
        if not self.can_see(repo):
            raise not_found()
        if self.is_installed_on(repo) and not self.is_granted(scope, "read"):
            raise inaccessible()

    def require_write(self, repo: Repo, scope: str, role: Role, author: User | None = None) -> None:
        """What `author` wrote, they may change without the role."""
        if repo.archived:
            raise GitHubError(403, "Repository was archived so is read-only.")
        if not self.can_write(repo, scope, "read" if author is self.user else role):
            raise (
                inaccessible()
                if self.installation
                else GitHubError(403, "Must have admin rights to Repository.")
            )
