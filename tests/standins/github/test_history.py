"""Commits, comparisons and the Git Data API."""

import base64

import pytest
from githubkit_schemas.latest import models


def entry(path, mode="100644", **source):
    return {"path": path, "mode": mode, **source}


async def commit_on_main(person, *entries, **details):
    head = person.repo.branch("main")
    tree = await person.call("POST", "git/trees", {"base_tree": head, "tree": entries})
    commit = {"message": "Build", "tree": tree["sha"], "parents": [head], **details}
    return await person.call("POST", "git/commits", commit)


async def test_history_is_read_through_refs_with_slashes(repo, app, maintainer):
    root = repo.branch("main")
    first = await maintainer.commit("fix/one", {"a.txt": "1\n2\n"})
    second = await maintainer.commit("fix/one", {"b.txt": "3\n", "a.txt": "1\n"}, "Second")
    for path, expected in [("", [second, first, root]), ("b.txt", [second]), ("../out", [])]:
        assert [c["sha"] for c in await app.call("GET", f"commits?sha=fix/one&path={path}")] == expected
    commit = models.Commit.model_validate(await app.call("GET", "commits/fix/one"))
    assert [file.filename for file in commit.files] == ["a.txt", "b.txt"]
    assert (commit.stats.additions, commit.stats.deletions) == (1, 1)
    assert {file["status"] for file in (await app.call("GET", f"commits/{root}"))["files"]} == {"added"}
    assert await app.check_runs("fix/one") == []
    await maintainer.open_pull("fix/one")
    assert [len(await app.list_all(f"commits/{sha}/pulls")) for sha in (first, root)] == [1, 0]
    for path, mails in [("pulls/1", 2), ("commits/fix/one", 1), ("compare/main...fix/one", 2)]:
        patch = await app.request("GET", path, headers={"accept": "application/vnd.github.patch"})
        assert patch.text.count("\nSubject: [PATCH") == mails
    for path, status in [("commits/^main", 422), ("commits/a%00", 422), ("compare/main...gone", 404)]:
        assert (await app.request("GET", path)).status_code == status


async def test_a_comparison_starts_at_the_merge_base(repo, app, maintainer, outsider):
    root = repo.branch("main")
    await maintainer.commit("fix/one", {"a.txt": "a"})
    await outsider.commit("fix/two", {"b.txt": "b"}, fork=True)
    for span, expected in [
        ("main...main", ("identical", 0, 0, [])),
        ("main...fix/one", ("ahead", 1, 0, ["a.txt"])),
        ("fix/one...main", ("behind", 0, 1, [])),
        ("fix/one...outsider:fix/two", ("diverged", 1, 1, ["b.txt"])),
    ]:
        found = models.CommitComparison.model_validate(await app.call("GET", f"compare/{span}"))
        assert (found.status, found.ahead_by, found.behind_by, [f.filename for f in found.files]) == expected
        assert found.merge_base_commit.sha == root


async def test_a_commit_is_built_from_objects_and_a_ref_moved_to_it(github, repo, app):
    root = repo.branch("main")
    blob = (await app.call("POST", "git/blobs", {"content": "AP8=", "encoding": "base64"}))["sha"]
    folder = (await app.call("POST", "git/trees", {"tree": [entry("data", sha=blob)]}))["sha"]
    commit = await commit_on_main(
        app,
        entry("bin/run", "100755", content="true\n"),
        entry(".github", "040000", sha=folder),
        entry("numbers.txt", sha=None),
        author={"name": "tester", "email": "tester@example.com", "date": "2024-01-01T01:00:00+01:00"},
    )
    await app.call("PATCH", "git/refs/heads/main", {"sha": commit["sha"]})
    stored = models.GitCommit.model_validate(await app.call("GET", f"git/commits/{commit['sha']}"))
    assert (stored.parents[0].sha, commit["committer"]["date"]) == (root, "2024-01-01T00:00:00Z")
    tree = models.GitTree.model_validate(await app.call("GET", "git/trees/main?recursive=1"))
    modes = {item.path: item.mode for item in tree.tree}
    assert (modes["bin/run"], "numbers.txt" in modes, "README.md" in modes) == ("100755", False, True)
    assert [path for path in modes if path.startswith(".github/")] == [".github/data"]
    assert not any("/" in item["path"] for item in (await app.call("GET", f"git/trees/{tree.sha}"))["tree"])
    content = models.Blob.model_validate(await app.call("GET", f"git/blobs/{blob}")).content
    assert base64.b64decode(content) == b"\0\xff"
    assert (await app.request("PATCH", "git/refs/heads/main", {"sha": root})).status_code == 422
    await app.call("PATCH", "git/refs/heads/main", {"sha": root, "force": True})
    assert [push.payload["forced"] for push in github.webhooks.deliveries(repo, "push")] == [False, True]


async def test_bad_objects_are_refused(repo, app, outsider):
    head = repo.branch("main")
    tree = (await app.call("GET", "git/trees/main"))["sha"]
    for path, body in [
        ("git/blobs", {"content": "!", "encoding": "base64"}),
        ("git/trees", {"tree": [entry(".git/config", content="")]}),
        ("git/trees", {"tree": [entry("a", sha=head)]}),
        ("git/trees", {"tree": [entry("absent", sha=None)]}),
        ("git/trees", {"base_tree": tree, "tree": [entry("README.md")]}),
        ("git/commits", {"message": "m", "tree": head}),
        ("git/commits", {"message": "m", "tree": tree, "parents": [tree]}),
        ("git/commits", {"message": "m", "tree": tree, "author": {"name": "", "email": ""}}),
    ]:
        assert (await app.request("POST", path, body)).status_code == 422, body
    assert (await outsider.request("POST", "git/blobs", {"content": ""})).status_code == 404


@pytest.mark.parametrize(
    ("who", "path", "status"),
    [("app", "a.txt", 200), ("app", ".github/workflows/ci.yml", 403), ("maintainer", "a.txt", 409)],
)
async def test_a_moved_ref_meets_the_workflow_and_signature_rules(repo, app, maintainer, who, path, status):
    repo.requires_signatures = True
    person = app if who == "app" else maintainer
    commit = await commit_on_main(person, entry(path, content="new"))
    assert (
        await person.request("PATCH", "git/refs/heads/main", {"sha": commit["sha"]})
    ).status_code == status


async def test_refs_are_listed_by_prefix(repo, app):
    await app.call("POST", "git/refs", {"ref": "refs/heads/fix/one", "sha": repo.branch("main")})
    for path, expected in [
        ("git/refs", ["fix/one", "main"]),
        ("git/refs/heads/fix", ["fix/one"]),
        ("git/matching-refs/heads/ma", ["main"]),
        ("git/matching-refs/tags", []),
    ]:
        assert [ref["ref"].removeprefix("refs/heads/") for ref in await app.call("GET", path)] == expected


async def test_a_file_is_deleted_only_with_its_current_sha(app):
    readme = models.ContentFile.model_validate(await app.call("GET", "readme"))
    deletion = {"message": "Remove", "sha": readme.sha}
    assert (await app.request("DELETE", "contents/numbers.txt", deletion)).status_code == 409
    models.FileCommit.model_validate(await app.call("DELETE", "contents/README.md", deletion))
    assert await app.read_file("README.md") is None
