import pytest


@pytest.fixture(autouse=True)
async def issue(outsider):
    return await outsider.open_issue("Crash")


async def test_comments_come_thirty_to_a_page(maintainer):
    for number in range(31):
        await maintainer.comment(1, f"Comment {number}")
    first = await maintainer.request("GET", "issues/1/comments")
    assert len(first.json()) == 30
    assert first.links["next"]["url"].endswith("page=2")
    assert await maintainer.list_all("issues/1/comments", since="2999-01-01T00:00:00Z") == []


@pytest.mark.parametrize(("length", "status"), [(0, 422), (65_536, 201), (65_537, 422)])
async def test_a_comment_has_a_length_limit(app, length, status):
    assert (await app.request("POST", "issues/1/comments", {"body": "é" * length})).status_code == status


async def test_a_comment_can_be_changed_by_its_author_but_not_by_an_outsider(app, outsider):
    path = f"issues/comments/{(await app.comment(1, 'Working'))['id']}"
    assert (await outsider.request("PATCH", path, {"body": "Forged"})).status_code == 403
    assert (await app.call("PATCH", path, {"body": "Done"}))["body"] == "Done"
    await app.call("DELETE", path)
    assert (await app.request("GET", path)).status_code == 404


async def test_labels_ignore_case_and_are_created_by_use(app):
    await app.label(1, "BUG", "area/new")
    assert await app.labels(1) == ["bug", "area/new"]
    await app.unlabel(1, "area/new")
    assert (await app.request("DELETE", "issues/1/labels/area%2Fnew")).status_code == 404
    assert [label["name"] for label in await app.call("PUT", "issues/1/labels", ["triaged"])] == ["triaged"]


@pytest.mark.parametrize(
    ("label", "code"), [({"name": "Bug"}, "already_exists"), ({"name": "new", "color": "#ffffff"}, "invalid")]
)
async def test_a_bad_label_is_refused(app, label, code):
    response = await app.request("POST", "labels", label)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (422, code)


async def test_whoever_cannot_be_assigned_is_dropped(github, maintainer):
    issue = await maintainer.assign(1, "oz-agent", "nobody", github.bot_login)
    assert [user["login"] for user in issue["assignees"]] == ["oz-agent"]


async def test_a_lock_silences_outsiders(maintainer, outsider):
    await maintainer.call("PUT", "issues/1/lock")
    assert (await outsider.request("POST", "issues/1/comments", {"body": "Hello"})).status_code == 403


async def test_an_author_cannot_reopen_what_a_maintainer_closed(maintainer, outsider):
    await maintainer.close(1)
    assert (await outsider.request("PATCH", "issues/1", {"state": "open"})).status_code == 403
    assert (await maintainer.reopen(1))["state_reason"] == "reopened"
