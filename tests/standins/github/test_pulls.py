import pytest

DIFF = {"accept": "application/vnd.github.diff"}


async def test_files_are_described_as_github_does(repo, maintainer):
    changes = {
        "README.md": None,
        "docs/read me.md": await maintainer.read_file("README.md"),
        "logo.png": b"\x89PNG\0\1",
        "naïve file.txt": "diff --git a/x b/x\n",
        "huge.txt": "line\n" * 25_000,
        "pyproject.toml": None,
    }
    head = await maintainer.commit("topic", changes)
    await maintainer.open_pull("topic")
    files = {file["filename"]: file for file in await maintainer.files(1)}
    assert {name: (file["status"], "patch" in file) for name, file in files.items()} == {
        "docs/read me.md": ("renamed", False),
        "huge.txt": ("added", False),
        "logo.png": ("added", False),
        "naïve file.txt": ("added", True),
        "pyproject.toml": ("removed", True),
    }
    assert files["docs/read me.md"]["previous_filename"] == "README.md"
    assert files["naïve file.txt"]["patch"] == "@@ -0,0 +1 @@\n+diff --git a/x b/x"
    assert files["logo.png"]["sha"] == (await repo.git.tree(head))["logo.png"].oid
    assert (await maintainer.request("GET", "pulls/1", headers=DIFF)).status_code == 406


async def test_at_most_3000_files_are_listed(maintainer):
    await maintainer.commit("topic", {f"many/{n}.txt": f"{n}\n" for n in range(3001)})
    assert (await maintainer.open_pull("topic"))["changed_files"] == 3001
    assert len(await maintainer.files(1)) == 3000


async def test_the_diff_leaves_out_later_changes_to_the_base(maintainer, pull):
    await maintainer.commit("main", {"later.txt": "later\n"})
    await maintainer.commit("topic", {"more.txt": "more\n"})
    diff = (await maintainer.request("GET", "pulls/1", headers=DIFF)).text
    assert diff.startswith("diff --git a/more.txt")
    assert "later" not in diff


@pytest.mark.parametrize(
    ("head", "reason"), [("topic", "already exists"), ("main", "No commits"), ("gone", "head")]
)
async def test_a_pointless_pull_request_is_refused(app, pull, head, reason):
    response = await app.request("POST", "pulls", {"title": "Again", "head": head, "base": "main"})
    assert response.status_code == 422
    assert reason in response.text


@pytest.mark.parametrize(
    ("anchor", "status"),
    [
        ({"line": 5}, 200),
        ({"line": 8}, 200),
        ({"line": 5, "side": "LEFT"}, 200),
        ({"start_line": 2, "line": 6}, 200),
        ({"line": 9}, 422),
        ({"start_line": 5, "line": 30}, 422),
        ({"start_line": 6, "line": 5}, 422),
        ({"start_line": 5, "line": 5}, 422),
        ({"line": 1, "path": "README.md"}, 422),
    ],
)
async def test_a_review_comment_must_lie_inside_one_hunk(app, pull, anchor, status):
    comments = [{"path": "numbers.txt", "body": "Why?", **anchor}]
    response = await app.request(
        "POST", "pulls/1/reviews", {"event": "COMMENT", "body": "Hm", "comments": comments}
    )
    assert response.status_code == status
    assert all(isinstance(error, str) for error in response.json().get("errors", []))
    assert len(await app.reviews(1)) == (status == 200)


async def test_anchors_are_checked_against_the_reviewed_commit(repo, app, maintainer, pull):
    await maintainer.commit("topic", {"more.txt": "more\n"})
    review = {"event": "COMMENT", "body": "Hm", "comments": [{"path": "more.txt", "line": 1, "body": "Why?"}]}
    for commit, status in [
        (pull["head"]["sha"], 422),
        (repo.branch("main"), 422),
        (repo.branch("topic"), 200),
    ]:
        assert (
            await app.request("POST", "pulls/1/reviews", review | {"commit_id": commit})
        ).status_code == status


async def test_an_author_cannot_approve_or_be_asked_to_review(app, maintainer, pull):
    assert (await maintainer.request("POST", "pulls/1/reviews", {"event": "APPROVE"})).status_code == 422
    for login in ("maintainer", "outsider"):
        assert (
            await app.request("POST", "pulls/1/requested_reviewers", {"reviewers": [login]})
        ).status_code == 422


async def test_a_reply_must_name_the_top_comment(app, maintainer, pull):
    top = await app.review_comment(1, "Why?", "numbers.txt", 5)
    reply = await maintainer.reply(1, top["id"], "Because")
    assert reply["in_reply_to_id"] == top["id"]
    assert (
        await app.request("POST", f"pulls/1/comments/{reply['id']}/replies", {"body": "Ok"})
    ).status_code == 422


async def test_a_thread_follows_its_line_until_the_line_changes(app, maintainer, pull):
    for line in (5, 30):
        await app.review_comment(1, "Why?", "numbers.txt", line)
    numbers = await maintainer.read_file("numbers.txt", "topic")
    await maintainer.commit("topic", {"numbers.txt": numbers.replace(b"changed", b"two\nlines", 1)})
    assert [comment["line"] for comment in await app.review_comments(1)] == [None, 31]


async def test_merging_a_fork_updates_the_base_and_closes_its_issue(maintainer, outsider):
    await outsider.open_issue("Crash")
    await outsider.commit("fix", {"fix.txt": "fixed\n"}, fork=True)
    await outsider.open_pull("outsider:fix", body="Fixes #1")
    assert (await outsider.request("PUT", "pulls/2/merge")).status_code == 403
    await maintainer.merge(2)
    assert await maintainer.read_file("fix.txt") == b"fixed\n"
    assert (await maintainer.issue(1))["state"] == "closed"


async def test_a_conflict_cannot_be_merged(maintainer, pull):
    await maintainer.commit("main", {"numbers.txt": "other\n"})
    assert (await maintainer.request("PUT", "pulls/1/merge")).status_code == 405
