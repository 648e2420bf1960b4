"""People win: what they take back stops the work, and what they only ask about starts none."""

import pytest

from tests.e2e.lifecycle.project import SPEC_BRANCH, WORK_BRANCH


async def unassign(project):
    await project.maintainer.call("DELETE", "issues/1/assignees", {"assignees": ["oz-agent"]})


async def ready(project, label="ready-to-implement"):
    with project.unheard():
        await project.issue()
        await project.maintainer.label(1, label)


@pytest.mark.parametrize("is_heard", [True, False], ids=["heard", "webhook lost"])
@pytest.mark.parametrize(
    ("take_back", "said"),
    [
        (
            lambda project: project.maintainer.unlabel(1, "ready-to-implement"),
            "`ready-to-implement` was removed",
        ),
        (unassign, "the bot was unassigned"),
    ],
    ids=["label", "assignment"],
)
async def test_taking_back_the_go_ahead_cancels_the_run(project, take_back, said, is_heard):
    await ready(project)
    project.script(hold_in="INPROGRESS")
    await project.maintainer.assign(1, "oz-agent")
    run = await project.run_in()
    if is_heard:
        await take_back(project)
    else:
        with project.unheard():
            await take_back(project)
        run.release()
    await project.settle()

    assert run.state == ("CANCELLED" if is_heard else "SUCCEEDED")
    assert project.repo.branch(WORK_BRANCH) is None
    [comment] = await project.said(1)
    assert said in comment


async def test_removing_the_approval_cancels_its_run_and_adding_it_again_retries(project):
    pull = await project.awaiting_approval()
    head = project.repo.branch(SPEC_BRANCH)
    project.script(times=1, hold_in="INPROGRESS")
    await project.maintainer.label(pull, "plan-approved")
    run = await project.run_in()
    await project.maintainer.unlabel(pull, "plan-approved")
    await project.settle()
    assert (run.state, project.repo.branch(SPEC_BRANCH)) == ("CANCELLED", head)

    await project.maintainer.label(pull, "plan-approved")
    await project.settle()
    assert project.repo.branch(SPEC_BRANCH) != head
    assert sum("is approved as of" in each for each in await project.said(1)) == 1


async def test_a_spec_that_is_merged_first_can_be_approved_afterwards(project):
    pull = await project.awaiting_approval()
    await project.maintainer.merge(pull)
    await project.maintainer.label(pull, "plan-approved")
    await project.settle()

    assert await project.maintainer.labels(1) == ["ready-to-implement"]
    assert project.repo.branch(WORK_BRANCH)


async def test_a_question_an_objection_or_a_misplaced_command_on_a_ready_issue_writes_no_code(project):
    await ready(project)
    for words in (
        "@oz-agent how hard would this be? Do not start yet.",
        "@oz-agent please stop",
        "/oz-review",
    ):
        await project.maintainer.comment(1, words)
    await project.settle()

    answer, objection, hint = await project.said(1)
    assert [run.name for run in project.runs] == ["triage-new-issues"]
    assert "Scripted answer" in answer
    assert "Nothing new was started" in objection
    assert "for pull requests" in hint


async def test_a_passing_mention_in_a_documentation_fix_is_no_unapproved_spec(project):
    await ready(project)
    with project.unheard():
        await project.pull({"README.md": "Mended.\n"}, body="Related to #1")
    await project.maintainer.comment(1, "@oz-agent implement this")
    await project.settle()

    assert project.repo.branch(WORK_BRANCH)
