import time

import jwt
import pytest


@pytest.mark.parametrize(
    ("claims", "status"),
    [({}, 200), ({"exp": 3600}, 401), ({"exp": -1}, 401), ({"iat": 120}, 401), ({"iss": "7"}, 401)],
)
async def test_a_jwt_must_be_current_short_lived_and_ours(github, app, claims, status):
    claims = {"iss": str(github.app_id), "iat": -60, "exp": 300} | claims
    claims |= {name: int(time.time()) + claims[name] for name in ("iat", "exp")}
    signed = jwt.encode(claims, github.private_key, "RS256")
    response = await app.request("GET", "/app", headers={"authorization": f"Bearer {signed}"})
    assert response.status_code == status


async def test_an_expired_token_is_refused(github, repo, app, maintainer):
    github.expire_tokens(repo)
    assert (await app.request("GET", "")).status_code == 401
    assert (await maintainer.request("GET", "")).status_code == 200


async def test_the_app_is_held_to_its_permissions(repo, app, maintainer):
    await maintainer.open_issue("Crash")
    repo.installation.permissions["issues"] = "read"
    response = await app.request("POST", "issues/1/comments", {"body": "Hello"})
    assert (response.status_code, response.json()["message"]) == (
        403,
        "Resource not accessible by integration",
    )


async def test_a_narrowed_token_can_do_only_what_it_asked_for(github, repo, app):
    as_app = {"authorization": f"Bearer {github.credentials.sign_jwt()}"}
    path = f"/app/installations/{repo.installation.id}/access_tokens"
    too_much = await app.request("POST", path, {"permissions": {"workflows": "write"}}, headers=as_app)
    app.token = (await app.call("POST", path, {"permissions": {"contents": "read"}}, headers=as_app))["token"]
    assert too_much.status_code == 422
    assert await app.read_file("README.md")
    assert (await app.request("POST", "issues", {"title": "No"})).status_code == 403


async def test_a_private_repository_is_hidden_from_outsiders_and_other_installations(github, app):
    hidden = await github.create_repo(private=True)
    assert (await github.person("outsider", hidden).request("GET", "")).status_code == 404
    assert (await app.request("GET", f"/repos/{hidden.full_name}")).status_code == 404


async def test_an_outsider_cannot_label_assign_or_request_reviews(outsider, pull):
    issue = await outsider.open_issue("Mine", labels=["bug"], assignees=["oz-agent"])
    assert (issue["labels"], issue["assignees"], issue["author_association"]) == ([], [], "NONE")
    for path, body in [
        ("issues/2/labels", {"labels": ["bug"]}),
        ("issues/2/assignees", {"assignees": ["oz-agent"]}),
        ("pulls/1/requested_reviewers", {"reviewers": ["oz-agent"]}),
    ]:
        assert (await outsider.request("POST", path, body)).status_code == 403


@pytest.mark.parametrize(
    ("login", "association", "permission", "role"),
    [
        ("maintainer", "MEMBER", "admin", "admin"),
        ("private-member", "CONTRIBUTOR", "write", "write"),
        ("triager", "MEMBER", "read", "triage"),
        ("outsider", "NONE", "read", "read"),
        ("automation[bot]", "NONE", "none", ""),
    ],
)
async def test_association_and_permission_can_disagree(
    github, repo, app, login, association, permission, role
):
    issue = await github.person(login, repo).open_issue("Hello")
    rights = await app.call("GET", f"collaborators/{login}/permission")
    assert (issue["author_association"], rights["permission"], rights["role_name"]) == (
        association,
        permission,
        role,
    )


async def test_only_the_app_creates_check_runs_and_the_latest_hides_the_rest(repo, app, maintainer):
    run = {"name": "review", "head_sha": repo.branch("main"), "conclusion": "success"}
    assert (await maintainer.request("POST", "check-runs", run)).status_code == 403
    for key in ("first", "second"):
        await app.call("POST", "check-runs", run | {"external_id": key})
    latest = await app.list_all("commits/main/check-runs", "check_runs")
    assert [run["external_id"] for run in latest] == ["second"]
    assert len(await app.check_runs("main")) == 2
