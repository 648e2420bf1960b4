import asyncio

import pytest

COMMENT = ("POST", "issues/1/comments", {"body": "Hello"})


@pytest.fixture(autouse=True)
async def issue(maintainer):
    return await maintainer.open_issue("Crash")


async def test_a_failure_applies_nothing_and_spares_people(github, repo, app, maintainer):
    github.faults.fail("POST", "/comments$", 403, headers={"retry-after": "7"}, repo=repo, times=2)
    await maintainer.comment(1, "Unaffected")
    replies = [await app.request(*COMMENT) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [403, 403, 201]
    assert replies[0].headers["retry-after"] == "7"
    assert len(repo.issues[1].comments) == 2


async def test_a_write_can_land_and_still_answer_502(github, repo, app):
    github.faults.apply_then_fail("POST", "/comments$", repo=repo)
    assert (await app.request(*COMMENT)).status_code == 502
    assert len(repo.issues[1].comments) == 1
    assert (await app.call("GET", "/_calls"))[-1] == {
        "method": "POST",
        "path": f"/repos/{repo.full_name}/issues/1/comments",
        "status": 502,
    }


@pytest.mark.parametrize(("kind", "landed"), [("hold", 0), ("apply_then_hold", 1)])
async def test_a_request_is_held_until_released(github, repo, app, kind, landed):
    fault = getattr(github.faults, kind)("POST", "/comments$", repo=repo)
    request = asyncio.create_task(app.request(*COMMENT))
    await fault.arrived.wait()
    assert (len(repo.issues[1].comments), request.done()) == (landed, False)
    fault.release()
    assert (await request).status_code == 201


async def test_graphql_faults_go_by_operation_and_repository(github, repo, app, issue):
    sibling = await github.create_repo(installation=repo.installation)
    other_issue = await github.person("maintainer", sibling).open_issue("Other")
    github.faults.fail("GRAPHQL", "Read", repo=repo)

    async def status(operation, node):
        document = f'query {operation} {{ node(id: "{node["node_id"]}") {{ id }} }}'
        return (await app.request("POST", "/graphql", {"query": document})).status_code

    assert [await status("Other", issue), await status("Read", other_issue)] == [200, 200]
    assert await status("Read", issue) == 502


async def test_content_creation_has_a_secondary_limit(repo, app):
    repo.installation.limits.creations_per_minute = 2
    replies = [await app.request(*COMMENT) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 403]
    assert "secondary rate limit" in replies[2].text
    assert 0 < int(replies[2].headers["retry-after"]) <= 60
    repo.installation.limits.lift()
    assert (await app.request(*COMMENT)).status_code == 201


async def test_rest_and_graphql_each_run_out_of_quota(repo, app):
    repo.installation.limits.requests_per_hour = 1
    assert (await app.request("GET", "")).headers["x-ratelimit-remaining"] == "0"
    assert (await app.request("GET", "")).status_code == 403
    assert "errors" not in await app.graphql("{ viewer { login } }")
    assert (await app.graphql("{ viewer { login } }"))["errors"][0]["type"] == "RATE_LIMITED"
