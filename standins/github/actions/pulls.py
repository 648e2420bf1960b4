"""A pull request's life, short of reviews and merging."""

import re

from standins.github.access import Actor
from standins.github.actions.anchors import current_line
from standins.github.actions.announce import announce_change
from standins.github.actions.issues import check_body, check_title, mark_closed, mark_reopened
from standins.github.errors import GitHubError, invalid
from standins.github.model import Comparison, Issue, Pull, Repo, User
from standins.github.payloads.accounts import team_json, user_json
from standins.github.world import World

CLOSING_REFERENCE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)(\d+)\b",
    re.IGNORECASE,
)
NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|<!--.*?-->", re.DOTALL)


def _refused(message: str) -> GitHubError:
    return invalid("PullRequest", "custom", message=message)


async def compare(repo: Repo, base_ref: str, head_sha: str) -> Comparison:
    base_sha = repo.branch(base_ref)
    if base_sha is None:
        raise invalid("PullRequest", "invalid", "base")
    merge_base = await repo.git.merge_base(base_sha, head_sha)
    if merge_base is None:
        raise _refused(f"The branch has no history in common with {base_ref}")
    commits = await repo.git.log(head_sha, f"^{base_sha}")
    return Comparison(base_sha, head_sha, commits, await repo.git.diff(merge_base, head_sha))


def _find_head(world: World, repo: Repo, head: str) -> tuple[Repo, str, str]:
    login, _, branch = head.rpartition(":")
    owner = world.find_user(login) if login else repo.owner
    head_repo = repo if owner is repo.owner else world.find_fork(repo, owner) if owner else None
    if head_repo is None or (sha := head_repo.branch(branch)) is None:
        raise invalid("PullRequest", "invalid", "head")
    return head_repo, branch, sha


def _refuse_duplicate(repo: Repo, head_repo: Repo, head_ref: str, base_ref: str) -> None:
    wanted = ("open", head_repo, head_ref, base_ref)
    if any((pull.state, pull.head_repo, pull.head_ref, pull.base_ref) == wanted for pull in repo.pulls):
        raise _refused(f"A pull request already exists for {head_repo.owner.login}:{head_ref}.")


async def open_pull(
    world: World,
    actor: Actor,
    repo: Repo,
    *,
    title: str,
    body: str,
    head: str,
    base: str,
    draft: bool,
    maintainer_can_modify: bool,
) -> Pull:
    actor.require_write(repo, "pull_requests", "read")
    check_title(title)
    check_body("Issue", body)
    async with repo.git.lock:
        head_repo, head_ref, head_sha = _find_head(world, repo, head)
        _refuse_duplicate(repo, head_repo, head_ref, base)
        comparison = await compare(repo, base, head_sha)
        if not comparison.commits:
            raise _refused(f"No commits between {base} and {head_ref}")
        pull = Pull(
            id=world.next_id(),
            repo=repo,
            number=len(repo.issues) + 1,
            author=actor.user,
            title=title,
            body=body,
            head_repo=head_repo,
            head_ref=head_ref,
            base_ref=base,
            comparison=comparison,
            draft=draft,
            maintainer_can_modify=maintainer_can_modify and head_repo is not repo,
        )
        repo.issues[pull.number] = world.add(pull)
        await repo.git.set_refs({f"refs/pull/{pull.number}/head": head_sha})
        announce_change(world, actor.user, pull, "opened")
    return pull


async def _move_head(pull: Pull, head_sha: str) -> None:
    comparison = await compare(pull.repo, pull.base_ref, head_sha)
    await pull.repo.git.set_refs({f"refs/pull/{pull.number}/head": head_sha})
    pull.comparison = comparison
    for thread in pull.threads.copy():
        thread.line = await current_line(pull, thread.anchor)


async def follow_branches(world: World, sender: User, pull: Pull) -> None:
    """After a push. A pull request that lost a branch, or all common history, is closed."""
    before, after = pull.head_sha, pull.head_repo.branch(pull.head_ref)
    if after is None or pull.repo.branch(pull.base_ref) is None:
        mark_closed(world, sender, pull)
    elif after != before:
        try:
            await _move_head(pull, after)
        except GitHubError:
            mark_closed(world, sender, pull)
        else:
            announce_change(world, sender, pull, "synchronize", before=before, after=after)


async def set_state(
    world: World, actor: Actor, issue: Issue, state: str | None, reason: str | None = None
) -> None:
    if state in (None, issue.state):
        return
    closed_by_another = issue.closed_by not in (None, actor.user)
    actor.require_write(issue.repo, issue.SCOPE, "triage", None if closed_by_another else issue.author)
    if state == "closed":
        mark_closed(world, actor.user, issue, reason)
        return
    if isinstance(issue, Pull):
        async with issue.repo.git.lock:
            head_sha = issue.head_repo.branch(issue.head_ref)
            if issue.merged or head_sha is None:
                raise _refused(
                    "state cannot be changed. The pull request is merged or its branch is deleted."
                )
            _refuse_duplicate(issue.repo, issue.head_repo, issue.head_ref, issue.base_ref)
            await _move_head(issue, head_sha)
    mark_reopened(world, actor.user, issue)


async def retarget(world: World, actor: Actor, pull: Pull, base_ref: str) -> None:
    actor.require_write(pull.repo, "pull_requests", "write", pull.author)
    async with pull.repo.git.lock:
        changes = {"base": {"ref": {"from": pull.base_ref}, "sha": {"from": pull.comparison.base_sha}}}
        pull.comparison, pull.base_ref = await compare(pull.repo, base_ref, pull.head_sha), base_ref
        announce_change(world, actor.user, pull, "edited", changes=changes)


def set_draft(world: World, actor: Actor, pull: Pull, draft: bool) -> None:
    for scope in ("pull_requests", "contents"):
        actor.require_write(pull.repo, scope, "write", pull.author)
    if pull.state == "closed":
        raise _refused("The pull request is closed")
    if pull.draft != draft:
        pull.draft = draft
        announce_change(world, actor.user, pull, "converted_to_draft" if draft else "ready_for_review")


def request_reviewers(world: World, actor: Actor, pull: Pull, logins: list[str], teams: list[str]) -> None:
    repo = pull.repo
    actor.require_write(repo, "pull_requests", "triage")
    found = [world.find_user(login) for login in logins]
    if pull.author in found:
        raise GitHubError(422, "Review cannot be requested from pull request author.")
    users = [user for user in found if user and user.type == "User" and user.login in repo.roles]
    if len(users) < len(found) or not repo.teams.issuperset(teams):
        raise GitHubError(
            422,
            "Reviews may only be requested from collaborators. One or more of the users or teams you "
            f"specified is not a collaborator of the {repo.full_name} repository.",
        )
    for user in users:
        if user not in pull.reviewers:
            pull.reviewers.append(user)
            announce_change(world, actor.user, pull, "review_requested", requested_reviewer=user_json(user))
    for slug in teams:
        if slug not in pull.review_teams:
            pull.review_teams.append(slug)
            announce_change(
                world, actor.user, pull, "review_requested", requested_team=team_json(repo.owner, slug)
            )


def closing_issues(world: World, pull: Pull) -> list[Issue]:
    if pull.base_ref != pull.repo.default_branch:
        return []
    found = []
    for full_name, number in CLOSING_REFERENCE.findall(NOT_PROSE.sub(" ", pull.body)):
        repo = world.find_repo(full_name) if full_name else pull.repo
        issue = repo.issues.get(int(number)) if repo else None
        if issue and not isinstance(issue, Pull) and issue not in found:
            found.append(issue)
    return found
