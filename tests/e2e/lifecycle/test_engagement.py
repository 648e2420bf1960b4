import pytest

from tests.e2e.lifecycle.project import WORK_BRANCH


async def label_and_assign(project, *, reverse=False):
    with project.together(reverse=reverse):
        await project.maintainer.label(1, "ready-to-implement")
        await project.maintainer.assign(1, "oz-agent")


@pytest.mark.parametrize(("reverse", "ends_in"), [(False, "SUCCEEDED"), (True, "FAILED")])
async def test_a_label_and_an_assignment_together_give_one_run(project, reverse, ends_in):
    await project.old_issue()
    project.script(times=1, hold_in="INPROGRESS", ends_in=ends_in)
    await label_and_assign(project, reverse=reverse)
    await project.github.webhooks.settled(project.repo)
    (await project.run_in()).release()
    await project.settle()

    assert project.work == ["Implement"]
    assert len(await project.said(1)) == 1


async def test_a_delivery_that_comes_after_the_run_starts_no_second_one(project):
    await project.old_issue()
    with project.unheard():
        await project.maintainer.label(1, "ready-to-implement")
    project.a_minute_passes()
    await project.maintainer.assign(1, "oz-agent")
    await project.settle()
    await project.redeliver("issues", "labeled")

    assert project.work == ["Implement"]


async def test_nowhere_to_push_gets_one_reason(project):
    project.repo.installation.permissions["contents"] = "read"
    await project.old_issue()
    await label_and_assign(project)
    await project.settle()

    (reason,) = await project.said(1)
    assert "no permission to write" in reason
    assert project.runs == []


async def test_a_broken_config_gets_one_reason(project):
    await project.set_files({".github/oz/config.yml": "version: 2\n"})
    await project.old_issue()
    await label_and_assign(project)
    await project.settle()

    (reason,) = await project.said(1)
    assert "config.yml" in reason
    assert project.runs == []


async def test_an_early_assignment_is_told_of_the_label_and_served_when_it_comes(project):
    await project.old_issue()
    await project.maintainer.assign(1, "oz-agent")
    await project.settle()
    (reason,) = await project.said(1)
    assert "labelled `ready-to-spec` or `ready-to-implement`" in reason
    assert project.runs == []

    await project.label(1, "ready-to-implement")
    assert project.work == ["Implement"]


async def test_an_early_mention_engages_the_bot_even_where_it_cannot_be_assigned(project):
    del project.repo.roles["oz-agent"]
    await project.old_issue()
    await project.ask("please write the spec", by=project.person("private-member"))
    (reason,) = await project.said(1)
    assert "as soon as the issue is labelled `ready-to-spec`" in reason
    assert project.runs == []

    await project.forget(1)
    await project.label(1, "ready-to-spec")
    await project.label(2, "plan-approved")
    assert project.work == ["Create", "Implement"]
    assert project.repo.issues[1].assignees == []


async def test_unassigning_sends_the_bot_away_even_during_a_run(project):
    await project.old_issue("ready-to-spec")
    project.script(times=1, hold_in="INPROGRESS")
    progress = project.github.faults.apply_then_hold("POST", "/comments$", repo=project.repo)
    await project.maintainer.assign(1, "oz-agent")
    await progress.arrived.wait()
    await project.unassign()
    project.a_minute_passes()
    progress.release()
    (await project.run_in()).release()
    await project.settle()
    await project.label(1, "ready-to-implement")

    assert project.work == ["Create"]
    assert await project.saying("Anyone may open")


async def test_a_mention_assigns_the_bot_without_starting_it_again(project):
    await project.old_issue("ready-to-implement")
    await project.ask("this one is yours")

    assert [user.login for user in project.repo.issues[1].assignees] == ["oz-agent"]
    assert project.work == ["Implement"]
    assert project.branches == [WORK_BRANCH]


async def test_asking_for_triage_on_a_ready_issue_triages(project):
    await project.old_issue("ready-to-implement", assigned=True)
    await project.ask("triage this")

    assert project.work == ["Triage"]
