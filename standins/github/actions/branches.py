"""Everything that moves a ref: commits, merges and forks, and what follows from them."""

from standins.github.access import Actor, inaccessible
from standins.github.actions.announce import announce, record_event
from standins.github.actions.issues import mark_closed
from standins.github.actions.pulls import closing_issues, follow_branches
from standins.github.actions.push_rules import PushRefusedError, check_ref, check_signatures, check_workflows
from standins.github.errors import GitHubError
from standins.github.git import ZERO_SHA, Commit, Files
from standins.github.model import Pull, Repo, User, timestamp
from standins.github.payloads.repos import pushed_commit_json
from standins.github.world import World

MAX_WEBHOOK_COMMITS = 2048


async def move_ref(world: World, sender: User, repo: Repo, ref: str, after: str) -> None:
    """The caller holds the repository's lock and has checked the rules."""
    before = repo.git.refs.get(ref, ZERO_SHA)
    created, deleted = before == ZERO_SHA, after == ZERO_SHA
    commits = [] if deleted else await repo.git.log(after, "--not", "--all" if created else before)
    extends_before = created or deleted or any(before in commit.parents for commit in commits)
    await repo.git.set_refs({ref: after})
    repo.pushed_at = timestamp()
    shown = [pushed_commit_json(repo, commit) for commit in commits[-MAX_WEBHOOK_COMMITS:]]
    payload = {
        "ref": ref,
        "before": before,
        "after": after,
        "created": created,
        "deleted": deleted,
        "forced": not extends_before,
        "base_ref": None,
        "compare": f"{repo.html_url}/compare/{before[:12]}...{after[:12]}",
        "commits": shown,
        "head_commit": shown[-1] if shown else None,
        "pusher": {"name": sender.login, "email": sender.signature().email},
    }
    announce(world, sender, repo, "push", payload)
    for pull in repo.pulls + (repo.parent.pulls if repo.parent else []):
        if pull.state == "open":
            await follow_branches(world, sender, pull)


async def write_ref(world: World, actor: Actor, repo: Repo, ref: str, after: str) -> None:
    """Move a ref through the API, whose refusals differ from git's. The caller holds the lock."""
    try:
        check_ref(actor, repo, ref, after)
        if repo.requires_signatures and after != ZERO_SHA:
            commits = await repo.git.log(after, "--not", "--all")
            check_signatures(repo, ref, [commit for commit in commits if commit.sha in repo.git.unsigned])
    except PushRefusedError as refusal:
        raise GitHubError(
            409 if refusal.explanation else 422, refusal.explanation or refusal.reason
        ) from None
    try:
        if actor.installation and after != ZERO_SHA:
            check_workflows(actor, await repo.git.log(after, "--not", "--all"))
    except PushRefusedError:
        raise inaccessible() from None
    await move_ref(world, actor.user, repo, ref, after)


async def commit_files(
    world: World, actor: Actor, repo: Repo, branch: str, parent: str | None, files: Files, message: str
) -> Commit:
    """The caller holds the lock."""
    sha = await repo.git.write_commit(parent, files, message, actor.user.signature())
    await write_ref(world, actor, repo, f"refs/heads/{branch}", sha)
    return await repo.git.commit(sha)


async def merge_pull(world: World, actor: Actor, pull: Pull, method: str, expected_head: str | None) -> str:
    """A rebase is made as a squash: one new commit on the base."""
    repo = pull.repo
    actor.require_write(repo, "contents", "write")
    async with repo.git.lock:
        base = repo.branch(pull.base_ref)
        if pull.state == "closed" or pull.draft or base is None:
            raise GitHubError(405, "Pull Request is not mergeable")
        if expected_head not in (None, pull.head_sha):
            raise GitHubError(409, "Head branch was modified. Review and try the merge again.")
        parents = [base, pull.head_sha] if method == "merge" else [base]
        message = f"{pull.title} (#{pull.number})"
        sha = await repo.git.write_merge(base, pull.head_sha, parents, message, actor.user.signature())
        if sha is None:
            raise GitHubError(405, "Pull Request is not mergeable")
        await move_ref(world, actor.user, repo, f"refs/heads/{pull.base_ref}", sha)
        pull.merge_commit = sha
        record_event(world, actor.user, pull, "merged")
        mark_closed(world, actor.user, pull)
    for issue in closing_issues(world, pull):
        if actor.can_write(issue.repo, "issues", "triage"):
            mark_closed(world, actor.user, issue)
    return sha


async def fork_repo(world: World, actor: Actor, repo: Repo) -> Repo:
    if actor.installation:
        raise inaccessible()
    async with repo.git.lock:
        if existing := world.find_fork(repo, actor.user):
            return existing
        name = repo.name
        while world.find_repo(f"{actor.user.login}/{name}"):
            name += "-1"
        fork = world.add_repo(actor.user, name, repo.default_branch, parent=repo)
        fork.private = repo.private
        await fork.git.set_refs(
            {ref: sha for ref, sha in repo.git.refs.items() if not ref.startswith("refs/pull/")}
        )
    return fork
