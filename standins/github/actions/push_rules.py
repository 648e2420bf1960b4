"""Why GitHub turns a push down."""

from standins.github.access import Actor, has_role
from standins.github.git import ZERO_SHA, Commit
from standins.github.model import Repo

WORKFLOWS = ".github/workflows/"


class PushRefusedError(Exception):
    """`reason` stands beside "[remote rejected]"; `explanation` arrives in the "remote:" lines."""

    def __init__(self, reason: str, explanation: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.explanation = explanation


def branches_open_to(actor: Actor, fork: Repo) -> set[str]:
    """The heads of pull requests whose authors allow edits by the parent's maintainers."""
    parent = fork.parent
    if parent is None or not actor.can_write(parent, "contents", "write"):
        return set()
    if actor.installation and not parent.app_may_push_to_fork_heads:
        return set()
    return {
        f"refs/heads/{pull.head_ref}"
        for pull in parent.pulls
        if pull.head_repo is fork and pull.state == "open" and pull.maintainer_can_modify
    }


def check_ref(actor: Actor, repo: Repo, ref: str, after: str) -> None:
    if ref.startswith("refs/pull/"):
        raise PushRefusedError("deny updating a hidden ref")
    if not actor.can_write(repo, "contents", "write") and ref not in branches_open_to(actor, repo):
        raise PushRefusedError("permission denied")
    if after == ZERO_SHA and ref == f"refs/heads/{repo.default_branch}":
        raise PushRefusedError(f"refusing to delete the current branch: {ref}")
    if ref.removeprefix("refs/heads/") in repo.protected_branches and not has_role(repo, actor.user, "admin"):
        raise PushRefusedError(
            "protected branch hook declined",
            f"error: GH006: Protected branch update failed for {ref}.\n\n"
            "- Changes must be made through a pull request.\n",
        )


def check_workflows(actor: Actor, commits: list[Commit]) -> None:
    if actor.installation is None or actor.is_granted("workflows", "write"):
        return
    for path in (path for commit in commits for path in commit.changes):
        if path.startswith(WORKFLOWS):
            raise PushRefusedError(
                f"refusing to allow a GitHub App to create or update workflow `{path}` "
                "without `workflows` permission"
            )


def check_signatures(repo: Repo, ref: str, commits: list[Commit]) -> None:
    """Nobody has a signing key here, so only the commits that GitHub itself makes count as verified."""
    if repo.requires_signatures and commits:
        raise PushRefusedError(
            "push declined due to repository rule violations",
            f"error: GH013: Repository rule violations found for {ref}.\n\n"
            "- Commits must have verified signatures.\n",
        )
