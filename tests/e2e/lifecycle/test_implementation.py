import pytest

from tests.e2e.lifecycle.project import CODE, PRODUCT, SPEC, WORK_BRANCH


async def test_without_a_spec_the_issue_becomes_a_draft_that_closes_it_and_no_other(project):
    await project.old_issue("ready-to-implement", "bug")
    other = await project.old_issue()
    fixes = f"Fixes #{other}"
    project.agent_writes(CODE, pr_title=f"#{other} too", pr_summary=fixes, commit_title=f"Guard it. {fixes}")
    lost = project.github.faults.apply_then_fail("POST", "/pulls$", repo=project.repo)
    await project.ask("implement this", by=project.person("collaborator"))

    (pull,) = project.repo.pulls
    (commit,) = project.commits(pull.number)
    assert lost.hits == 1
    assert project.given("spec_context.md") == ""
    assert (pull.head_ref, pull.draft, pull.title) == (WORK_BRANCH, True, f"fix: see #{other} too")
    assert commit.message.startswith(f"fix: Guard it. see #{other}\n")
    assert (
        f"Co-authored-by: collaborator <{project.github.user('collaborator').signature().email}>"
        in commit.message
    )

    with project.unheard():
        await project.maintainer.mark_ready(pull.number)
        await project.maintainer.merge(pull.number)
    assert (project.repo.issues[1].state, project.repo.issues[other].state) == ("closed", "open")


async def test_a_merged_spec_is_read_from_the_default_branch_as_it_is_now(project):
    pull = await project.awaiting_approval()
    with project.unheard():
        await project.maintainer.label(pull, "plan-approved")
        await project.maintainer.merge(pull)
        await project.set_files({PRODUCT: SPEC + "So does a refund.\n"})
    await project.label(1, "ready-to-implement")

    assert "from the default branch" in project.given("spec_context.md")
    assert "So does a refund." in project.given("spec_context.md")
    assert project.repo.issues[3].head_ref == WORK_BRANCH


async def test_an_unapproved_spec_means_a_refusal_and_no_run_until_it_is_closed(project):
    pull = await project.awaiting_approval()
    await project.ask("implement this")
    await project.label(1, "ready-to-implement")
    await project.ask("go")
    assert len(await project.saying(f"The spec in #{pull} is not approved")) == 2
    assert project.runs == []

    await project.maintainer.close(pull)
    await project.ask("go")
    assert project.work == ["Implement"]
    assert project.given("spec_context.md") == ""


async def test_auto_implement_by_a_maintainer_skips_triage(project):
    project.script(times=1, hold_in="INPROGRESS")
    await project.issue(by=project.maintainer, labels=["auto-implement"], assignees=["oz-agent"])
    await project.github.webhooks.settled(project.repo)
    (await project.run_in()).release()
    await project.settle()

    assert project.work == ["Implement"]
    assert len(await project.said(1)) == 1
    assert project.paths(2) == [CODE]


async def test_assigning_an_auto_implement_issue_starts_it(project):
    await project.old_issue("auto-implement")
    await project.maintainer.assign(1, "oz-agent")
    await project.settle()

    assert project.work == ["Implement"]


async def test_requests_during_a_run_are_each_served_in_order_on_one_pull_request(project):
    await project.old_issue("ready-to-implement")
    project.script(times=1, hold_in="INPROGRESS")
    requests = [f"@oz-agent {words}" for words in ("implement this", "cover refunds", "and discounts")]
    await project.maintainer.comment(1, requests[0])
    run = await project.run_in()
    for words in (*requests[1:], "Unrelated: the release is on Friday."):
        await project.maintainer.comment(1, words)
    await project.github.webhooks.settled(project.repo)
    run.release()
    await project.settle()

    assert project.work == ["Implement"] * 3
    assert [project.issue_given(index)["triggering_comment"]["body"] for index in range(3)] == requests
    assert len(await project.saying("Implemented from the issue")) == 3
    assert len(project.repo.pulls) == 1
    assert len(project.commits(2)) == 3


@pytest.mark.parametrize("path", ["widgets/tax.py", "README.md"])
async def test_a_contributors_pull_request_is_linked_unless_a_maintainer_insists(project, path):
    await project.old_issue(assigned=True)
    with project.unheard():
        theirs = await project.pull({path: "Mine.\n"}, body="Closes #1")
    await project.label(1, "ready-to-implement")
    assert await project.saying(f"already working on this in #{theirs}")
    assert project.runs == []

    await project.ask("implement this")
    assert project.repo.issues[3].head_ref == WORK_BRANCH
    assert len(project.commits(theirs)) == 1


async def test_a_persons_push_is_not_taken_for_the_agents(project):
    await project.old_issue("ready-to-implement")
    result = {"changed": False, "pr_summary": "Which currency?"}
    project.returns("implementation_result.json", result, hold_in="INPROGRESS")
    await project.maintainer.comment(1, "@oz-agent implement this")
    run = await project.run_in()
    await project.maintainer.commit(WORK_BRANCH, {"widgets/tax.py": "RATE = 20\n"})
    run.release()
    await project.settle()

    assert project.repo.pulls == []
    (answer,) = await project.said(1)
    assert "No files were changed.\n\nWhich currency?" in answer
