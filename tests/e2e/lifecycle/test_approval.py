import pytest

from tests.e2e.lifecycle.project import CODE, PRODUCT, SPEC, SPEC_BRANCH


async def assert_done_once(project, pull=2):
    assert len(await project.saying(f"The plan in #{pull} is approved")) == 1
    assert len(await project.saying("Implemented from the spec in the approved pull request")) == 1
    assert len(await project.said(1)) == 2
    assert await project.maintainer.labels(1) == ["ready-to-implement"]
    assert project.work == ["Implement"]
    assert SPEC in project.given("spec_context.md")
    assert len(project.commits(pull)) == 2


async def test_the_label_signals_the_issue_which_has_it_implemented_exactly_once(project):
    pull = await project.awaiting_approval()
    await project.label(pull, "plan-approved")

    history = await project.workflow(1).fetch_history()
    assert "plan_approved" in [
        event.workflow_execution_signaled_event_attributes.signal_name for event in history.events
    ]
    await assert_done_once(project)
    assert project.branches == [SPEC_BRANCH]
    assert project.paths(pull) == [CODE, PRODUCT]
    assert project.repo.issues[pull].body.startswith("Closes #1\n")
    assert "Co-authored-by: maintainer <" in project.commits(pull)[-1].message

    await project.redeliver("pull_request", "labeled")
    await project.relabel(pull, "plan-approved")
    await project.workflow(1).signal("plan_approved", pull)
    await project.settle()
    await project.forget(1, pull)
    await project.redeliver("pull_request", "labeled")
    await assert_done_once(project)


async def test_each_write_lands_once_although_its_answer_is_lost(project):
    pull = await project.awaiting_approval()
    writes = [("GRAPHQL", "ChangeLabels"), ("POST", "/issues/1/comments$"), ("PATCH", f"/pulls/{pull}$")]
    faults = [project.github.faults.apply_then_fail(*write, repo=project.repo) for write in writes]
    await project.label(pull, "plan-approved")

    assert [fault.hits for fault in faults] == [1, 1, 1]
    await assert_done_once(project)


@pytest.mark.parametrize("first", ["plan-approved", "ready-to-implement"])
async def test_labelling_the_issue_as_well_starts_no_second_run(project, first):
    pull = await project.awaiting_approval()
    project.script(times=1, hold_in="INPROGRESS")
    with project.unheard():
        await project.maintainer.label(pull, "plan-approved")
        await project.maintainer.label(1, "ready-to-implement")
    project.a_minute_passes()
    webhooks = project.github.webhooks
    approval, ready = webhooks.deliveries(project.repo, action="labeled")[-2:]
    early, late = (approval, ready) if first == "plan-approved" else (ready, approval)
    webhooks.redeliver(early)
    run = await project.run_in()
    await webhooks.redeliver(late).finished.wait()
    run.release()
    await project.settle()

    await assert_done_once(project)


async def test_an_approval_is_served_after_the_workflow_has_ended_and_across_a_restart(project):
    await project.old_issue("ready-to-spec")
    await project.ask("write the spec")
    await project.forget(1)
    project.script(times=1, hold_in="INPROGRESS")
    await project.maintainer.label(2, "plan-approved")
    run = await project.run_in(index=2)
    await project.deployment.service.stop()
    run.release()
    await project.deployment.restart()
    await project.settle()

    assert project.work == ["Create", "Implement"]
    assert len(await project.saying("is approved")) == 1
    assert CODE in project.paths(2)


async def test_without_the_bot_an_approval_moves_the_labels_and_announces(project):
    pull = await project.awaiting_approval(assigned=False)
    await project.label(pull, "plan-approved")

    approval, announcement = await project.said(1)
    assert f"approved as of {project.repo.branch(SPEC_BRANCH)}" in approval
    assert "`ready-to-implement`. Anyone may open" in announcement
    assert await project.maintainer.labels(1) == ["ready-to-implement"]
    assert project.runs == []


async def test_a_label_withdrawn_before_we_look_approves_nothing(project):
    pull = await project.awaiting_approval()
    with project.together():
        await project.maintainer.label(pull, "plan-approved")
        await project.maintainer.unlabel(pull, "plan-approved")
    await project.settle()

    assert await project.maintainer.labels(1) == ["ready-to-spec"]
    assert (await project.said(1), project.runs) == ([], [])


async def test_withdrawing_the_label_stops_further_work_on_that_spec(project):
    pull = await project.awaiting_approval()
    await project.label(pull, "plan-approved")
    await project.maintainer.unlabel(pull, "plan-approved")
    await project.ask("implement this")

    assert await project.saying(f"The spec in #{pull} is not approved")
    assert project.work == ["Implement"]


async def test_an_approval_that_fits_no_issue_is_told_so(project):
    pull = await project.spec_pull(project.maintainer, {"specs/plan.md": SPEC}, body="")
    await project.label(pull, "plan-approved")

    assert await project.saying("belongs to no single issue", pull)
