"""A repository as oz-for-oss left it, under the same App with its old permissions."""

import json
from uuid import uuid4

import pytest

from tests.e2e.lifecycle.project import CODE, GATE, PRODUCT, SPEC, SPEC_BRANCH, WORK_BRANCH, Project

FOOTER = "_Powered by [Oz](https://oz.warp.dev)_"


@pytest.fixture
async def project(deployment):
    project = await Project.create(deployment, GATE)
    del project.repo.installation.permissions["checks"]
    return project


async def left_comment(project, number, workflow, run_id=None):
    fields = {"type": "issue-status", "workflow": workflow, "issue": number}
    marker = json.dumps(fields | ({"run_id": run_id} if run_id else {}), separators=(",", ":"))
    footer = f"{FOOTER}\n\n" if run_id else ""
    body = f"Left by {workflow}.\n\n{footer}<!-- oz-agent-metadata: {marker} -->"
    with project.unheard():
        return (await project.app.comment(number, body))["body"]


async def test_its_announcement_counts_for_the_stage_that_it_was_made_for(project):
    await project.old_issue("ready-to-spec")
    theirs = await left_comment(project, 1, "announce-ready-issue")
    project.a_minute_passes()
    await project.redeliver("issues", "labeled")
    assert await project.said(1) == [theirs]

    await project.label(1, "ready-to-implement")
    assert len(await project.saying("`ready-to-implement`. Anyone may open")) == 1


async def test_its_spec_run_counts_as_engagement_when_the_plan_is_approved(project):
    pull = await project.awaiting_approval(assigned=False)
    theirs = await left_comment(project, 1, "create-spec-from-issue", str(uuid4()))
    await project.label(pull, "plan-approved")

    assert project.paths(pull) == [CODE, PRODUCT]
    assert (await project.said(1))[0] == theirs


@pytest.mark.parametrize("was_booked", [True, False])
async def test_an_approval_that_we_never_saw_is_honoured(project, was_booked):
    pull = await project.awaiting_approval()
    with project.unheard():
        await project.maintainer.label(pull, "plan-approved")
        if was_booked:
            await project.app.unlabel(1, "ready-to-spec")
            await project.app.label(1, "ready-to-implement")
    if was_booked:
        await left_comment(project, 1, "plan-approved")
        project.a_minute_passes()
        with project.unheard():
            await project.app.commit(SPEC_BRANCH, {"widgets/tax.py": "RATE = 20\n"})
    await project.ask("implement this")

    assert project.work == ["Implement"]
    assert SPEC in project.given("spec_context.md")
    assert project.branches == [SPEC_BRANCH]
    assert CODE in project.paths(pull)


async def test_its_slugged_branch_is_continued(project):
    await project.old_issue("ready-to-implement", assigned=True)
    theirs = await left_comment(project, 1, "create-implementation-from-issue", str(uuid4()))
    slugged = f"{WORK_BRANCH}-empty-orders"
    with project.unheard():
        pull = await project.pull(by=project.app, branch=slugged, body="Closes #1", draft=True)
    project.a_minute_passes()
    await project.relabel(1, "ready-to-implement")

    assert project.branches == [slugged]
    assert project.paths(pull) == [CODE, "widgets/tax.py"]
    assert (await project.said(1))[0] == theirs


async def test_a_branch_that_it_pushed_without_a_pull_request_gets_one(project):
    await project.old_issue("ready-to-implement")
    await project.app.commit(WORK_BRANCH, {"widgets/tax.py": "RATE = 20\n"})
    await project.ask("implement this")

    assert project.paths(2) == [CODE, "widgets/tax.py"]


async def test_a_pull_request_that_it_blocked_is_reviewed_and_freed_once_the_issue_is_ready(project):
    await project.old_issue()
    with project.unheard():
        pull = await project.pull(body="Closes #1")
        await project.app.review(pull, f"The issue is not ready.\n\n{FOOTER}", "REQUEST_CHANGES")
    theirs = await left_comment(project, pull, "review-pull-request", "pr-issue-state-enforcement")
    with project.unheard():
        pasted = await project.outsider.comment(pull, theirs)
    await project.label(1, "ready-to-implement")

    assert [review["state"] for review in await project.maintainer.reviews(pull)] == [
        "DISMISSED",
        "COMMENTED",
    ]
    copies = [each["id"] for each in await project.maintainer.comments(pull) if each["body"] == theirs]
    assert copies == [pasted["id"]]
    assert project.repo.check_runs == []
