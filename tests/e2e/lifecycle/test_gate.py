"""`review.require_ready_issue`."""

import pytest

from cli.demo.deployment import until
from tests.e2e.lifecycle.project import GATE, PRODUCT, SPEC, Project


@pytest.fixture
async def gated(deployment):
    return await Project.create(deployment, GATE)


async def held_pull(project, body="", **options):
    pull = await project.pull(body=body, **options)
    await project.settle()
    assert len(await project.saying("The review starts by itself", pull)) == 1
    assert project.runs == []
    return pull


async def assert_reviewed_once(project, pull):
    await project.settle()
    assert [review["state"] for review in await project.maintainer.reviews(pull)] == ["COMMENTED"]
    assert await project.saying("The review starts by itself", pull) == []


async def test_the_gate_is_off_by_default(project):
    await assert_reviewed_once(project, await project.pull())


async def test_one_comment_follows_the_state_until_the_issue_is_labelled(gated):
    await gated.old_issue()
    pull = await held_pull(gated)
    (comment,) = gated.repo.issues[pull].comments
    assert "links none" in comment.body

    await gated.outsider.comment(pull, "/oz-review")
    await gated.outsider.edit(pull, body="Closes #1")
    await gated.label(1, "ready-to-spec")
    assert await gated.said(pull) == [comment.body]
    assert "No maintainer has labelled #1 `ready-to-implement`" in comment.body
    assert await gated.maintainer.reviews(pull) == []

    await gated.forget(pull)
    await gated.label(1, "ready-to-implement")
    await assert_reviewed_once(gated, pull)


async def test_the_review_starts_when_the_description_gains_the_link_whatever_came_between(gated):
    await gated.old_issue("ready-to-implement")
    pull = await held_pull(gated, "Related issue: #1")
    await gated.maintainer.call("DELETE", f"issues/comments/{gated.repo.issues[pull].comments[0].id}")
    await gated.person("bystander").comment(pull, "/oz-review")
    await gated.settle()
    await gated.outsider.edit(pull, body="Closes #1")

    await assert_reviewed_once(gated, pull)


async def test_a_link_that_appears_without_a_webhook_is_found(gated):
    await gated.old_issue("ready-to-implement")
    pull = await held_pull(gated)
    gated.repo.issues[pull].body = "Closes #1"
    await until(lambda: gated.maintainer.reviews(pull))

    await assert_reviewed_once(gated, pull)


async def test_a_spec_needs_only_to_name_its_issue(gated):
    await gated.old_issue()
    pull = await held_pull(gated, "Related issue: #1", files={"specs/plan.md": SPEC})
    await gated.label(1, "ready-to-spec")

    await assert_reviewed_once(gated, pull)


async def test_a_reserved_issue_admits_only_a_maintainers_own_request(gated):
    await gated.old_issue("ready-to-implement", "warp:reserved-internal")
    pull = await held_pull(gated, "Closes #1", files={PRODUCT: SPEC, "widgets/tax.py": "RATE = 20\n"})
    assert await gated.saying("reserved #1", pull)

    await gated.maintainer.comment(pull, "/oz-review")
    await assert_reviewed_once(gated, pull)


@pytest.mark.parametrize("login", ["private-member", "automation[bot]"])
async def test_members_and_bots_pass(gated, login):
    await assert_reviewed_once(gated, await gated.pull(by=gated.person(login)))


async def test_labelling_an_issue_leaves_alone_a_pull_request_that_does_not_wait(deployment):
    config = {path: f"{text}  daily_limit: 1\n" for path, text in GATE.items()}
    project = await Project.create(deployment, config)
    await project.old_issue()
    pull = await project.pull(by=project.maintainer, body="Closes #1")
    await project.settle()
    before = await project.said(pull)
    await project.label(1, "ready-to-implement")

    assert await project.said(pull) == before
    await assert_reviewed_once(project, pull)
