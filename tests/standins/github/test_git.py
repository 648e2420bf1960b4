import gzip
import os

import httpx
import pytest


def remote(person, repo=None):
    return (repo or person.repo).clone_url.replace("://", f"://x-access-token:{person.token}@")


@pytest.fixture
async def push(git, repo, tmp_path):
    """Commits one file in a shallow clone, and pushes it."""
    assert (await git("clone", "--depth=1", repo.clone_url, "."))[0] == 0

    async def run(url, ref, path="new.txt", content=b"new\n"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)
        await git("add", ".")
        await git("commit", "-m", "Change a file")
        return await git("push", url, f"HEAD:{ref}")

    return run


async def test_a_forks_commit_is_fetched_by_sha_or_pull_ref_without_blobs(git, app, outsider):
    head = await outsider.commit("fix", {"fix.txt": "fixed"}, fork=True)
    await outsider.open_pull("outsider:fix")
    await git("init")
    await git("remote", "add", "origin", remote(app))
    assert (await git("fetch", "--depth=1", "--filter=blob:none", "origin", head))[0] == 0
    assert "?" in (await git("rev-list", "--objects", "--missing=print", head))[1]
    assert await git("show", f"{head}:fix.txt") == (0, "fixed")
    assert (await git("ls-remote", "origin", "refs/pull/1/head"))[1].startswith(head)
    assert "not our ref" in (await git("fetch", "origin", "1" * 40))[1]


async def test_a_large_push_synchronizes_its_pull_request(github, repo, app, git, push, pull):
    await git("fetch", "--depth=1", "origin", "topic")
    await git("checkout", "FETCH_HEAD")
    code, output = await push(remote(app), "topic", content=os.urandom(2_000_000))
    assert code == 0, output
    [delivery] = github.webhooks.deliveries(repo, "pull_request", "synchronize")
    _, head = await git("rev-parse", "HEAD")
    assert (delivery.payload["before"], delivery.payload["after"]) == (pull["head"]["sha"], head)
    assert delivery.payload["sender"]["login"] == github.bot_login
    pushed = github.webhooks.deliveries(repo, "push")[-1].payload
    assert (pushed["forced"], pushed["head_commit"]["added"]) == (False, ["new.txt"])


async def test_deleting_the_head_branch_closes_the_pull_request(maintainer, git, push, pull):
    assert (await git("push", remote(maintainer), ":topic"))[0] == 0
    assert (await maintainer.pull(1))["state"] == "closed"


async def test_an_outsider_pushes_only_to_their_fork(outsider, push):
    assert "denied to outsider" in (await push(remote(outsider), "refs/heads/fix"))[1]
    assert (await push(remote(outsider, await outsider.fork()), "refs/heads/fix"))[0] == 0


async def test_pull_refs_are_read_only(maintainer, push, pull):
    assert "deny updating a hidden ref" in (await push(remote(maintainer), "refs/pull/1/head"))[1]


async def test_the_app_needs_a_permission_to_change_workflows(repo, app, push):
    change = (remote(app), "refs/heads/ci", ".github/workflows/ci.yml")
    assert "workflow `.github/workflows/ci.yml` without `workflows` permission" in (await push(*change))[1]
    repo.installation.permissions["workflows"] = "write"
    assert (await push(*change))[0] == 0


async def test_branch_rules_refuse_in_githubs_words(repo, app, push):
    repo.protected_branches.add("main")
    repo.requires_signatures = True
    assert "GH006" in (await push(remote(app), "main"))[1]
    assert "GH013" in (await push(remote(app), "refs/heads/unsigned"))[1]
    assert repo.branch("unsigned") is None


async def test_the_app_reaches_a_fork_only_through_a_pull_request(repo, app, outsider, git, push):
    await outsider.commit("fix", {"fix.txt": "fixed"}, fork=True)
    fork = remote(app, await outsider.fork())
    await git("fetch", fork, "fix")
    await git("checkout", "FETCH_HEAD")
    assert "403" in (await push(fork, "fix"))[1]
    await outsider.open_pull("outsider:fix")
    assert "permission denied" in (await push(fork, "refs/heads/other"))[1]
    assert (await push(fork, "fix"))[0] == 0
    repo.app_may_push_to_fork_heads = False
    assert "403" in (await push(fork, "fix", content=b"more"))[1]


async def test_a_push_can_land_and_still_fail(github, repo, app, git, push):
    github.faults.apply_then_fail("POST", "/git-receive-pack$", repo=repo)
    assert (await push(remote(app), "refs/heads/work"))[0] != 0
    assert repo.branch("work") == (await git("rev-parse", "HEAD"))[1]


async def test_a_request_may_be_compressed(repo, app):
    list_refs = b"0014command=ls-refs\n0000"
    headers = {"git-protocol": "version=2", "content-encoding": "gzip"}
    async with httpx.AsyncClient(headers=headers, trust_env=False) as client:
        response = await client.post(f"{remote(app)}/git-upload-pack", content=gzip.compress(list_refs))
    assert f"{repo.branch('main')} refs/heads/main" in response.text
