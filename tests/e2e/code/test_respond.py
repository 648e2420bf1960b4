import base64
import json

import pytest

from tests.e2e.code.steps import (
    FILE,
    RESPOND,
    agent,
    ask,
    commits,
    fork_pull,
    held_run,
    inline,
    our_replies,
    own_pull,
)


async def test_a_question_gets_its_answer_and_no_commit_whoever_else_pushes(scene):
    number = await own_pull(scene)
    run = await held_run(scene, number, "@oz-agent why twenty?")
    await scene.maintainer.commit("change", {"other.txt": "x\n"})
    run.release()
    await scene.settle()

    [answer] = await scene.said(number)
    assert "Scripted answer" in answer
    assert "Pushed" not in answer
    assert [commit.author.name for commit in commits(scene, number)] == ["collaborator", "maintainer"]
    assert [each.name for each in scene.runs] == [RESPOND]


async def test_a_change_gets_one_commit_that_credits_who_asked_and_signs_off(scene):
    scene.repo.web_commit_signoff_required = True
    number = await own_pull(scene, branch="fix(ui)-#1/修正")
    [answer] = await ask(scene, number, "@oz-agent please add a note")

    _, ours = commits(scene, number)
    assert f"Pushed {ours.sha}" in answer
    assert (ours.author.name, ours.changes) == (scene.github.bot_login, {"NOTES.md": "A"})
    assert "Co-authored-by: maintainer <" in ours.message
    assert f"Signed-off-by: {ours.author.name} <{ours.author.email}>" in ours.message


async def test_a_mention_in_a_reply_is_answered_in_its_thread(scene):
    number = await own_pull(scene)
    top = await scene.outsider.review_comment(number, "This rate is wrong.", FILE, 1)
    await scene.maintainer.reply(number, top["id"], "@oz-agent please fix this")
    await scene.settle()

    [[reply]] = our_replies(scene, number)
    assert f"Done in {commits(scene, number)[1].sha}" in reply
    assert scene.repo.issues[number].threads[0].resolved_by
    assert await scene.said(number) == []


@pytest.mark.parametrize("reverse", [False, True], ids=["in order", "reversed"])
async def test_one_review_with_several_mentions_is_one_run(scene, reverse):
    number = await own_pull(scene)
    scene.github.webhooks.hold(scene.repo)
    asked = [inline("@oz-agent please fix this"), inline("@oz-agent why five?", 2)]
    await scene.maintainer.review(number, "@oz-agent is this all?", comments=asked)
    scene.github.webhooks.resume(scene.repo, reverse=reverse)
    await scene.settle()

    [fix], [explanation] = our_replies(scene, number)
    [answer] = await scene.said(number)
    assert ("Scripted fix" in fix, "Scripted answer" in explanation, "Scripted answer" in answer) == (
        True,
    ) * 3
    assert [bool(thread.resolved_by) for thread in scene.repo.issues[number].threads] == [True, False]
    assert (len(scene.runs), len(commits(scene, number))) == (1, 2)


async def test_editing_a_review_starts_nothing_new(scene):
    number = await own_pull(scene)
    await scene.maintainer.review(number, "@oz-agent why twenty?")
    await scene.settle()
    [submitted] = scene.github.webhooks.deliveries(scene.repo, "pull_request_review")
    for changes in ({}, {"body": {"from": "@oz-agent why twnety?"}}, {"body": {"from": "Why twenty?"}}):
        edit = submitted.payload | {"action": "edited", "changes": changes}
        scene.github.webhooks.send("pull_request_review", edit, scene.repo, number)
    await scene.settle()
    assert (len(scene.runs), len(await scene.said(number))) == (1, 1)


@pytest.mark.parametrize("opened", [own_pull, fork_pull])
async def test_requests_are_served_in_order_each_on_the_last_ones_commit(scene, opened):
    number = await opened(scene)
    first = await held_run(scene, number, "@oz-agent add apples")
    await scene.maintainer.comment(number, "@oz-agent add pears")
    await scene.outsider.comment(number, "Nice weather.")
    # Keeps the first run going until GitHub has told of its push.
    answering = scene.github.faults.hold("GRAPHQL", "ReplaceComment", repo=scene.repo)
    first.release()
    await answering.arrived.wait()
    await scene.github.webhooks.settled(scene.repo)
    answering.release()
    await scene.settle()

    _, apples, pears = commits(scene, number)
    notes = await scene.maintainer.read_file("NOTES.md", pears.sha)
    assert [line.split()[-1] for line in notes.splitlines()] == [b"apples", b"pears"]
    one, two = await scene.said(number)
    assert (apples.sha in one, pears.sha in two) == (True, True)


async def test_each_write_lands_once_though_its_answer_is_lost_and_no_token_is_recorded(scene):
    number = await own_pull(scene)
    writes = [
        ("POST", "git-receive-pack"),
        ("POST", "/replies$"),
        ("GRAPHQL", "ResolveThread"),
        ("GRAPHQL", "ReplaceComment"),
    ]
    faults = [scene.github.faults.apply_then_fail(*write, repo=scene.repo) for write in writes]
    await scene.maintainer.review(number, "@oz-agent is this all?", comments=[inline("@oz-agent fix this")])
    await scene.settle()

    assert [fault.hits for fault in faults] == [1] * len(writes)
    [[reply]], [answer], (_, ours) = (
        our_replies(scene, number),
        await scene.said(number),
        commits(scene, number),
    )
    assert (ours.sha in reply, ours.sha in answer) == (True, True)

    deployment = scene.deployment
    [run] = (await deployment.status(scene.repo, number)).journal.runs
    history = await deployment.temporal.get_workflow_handle(run.run_id).fetch_history()
    recorded = b"".join(event.SerializeToString() for event in history.events)
    recorded += deployment.service.log.read_bytes() + json.dumps(scene.runs[0].body).encode()
    recorded += b"".join(path.read_bytes() for path in (deployment.directory / "state").glob("git/*/config"))
    assert b"git failed" in recorded
    for token in scene.github.credentials.tokens:
        assert token.encode() not in recorded
        assert base64.b64encode(f"x-access-token:{token}".encode()) not in recorded


async def test_the_answer_outlives_a_thread_that_was_deleted_during_the_run(scene):
    number = await own_pull(scene)
    scene.script(hold_in="INPROGRESS")
    top = await scene.maintainer.review_comment(number, "@oz-agent why twenty?", FILE, 1)
    run = await scene.run_in()
    await scene.maintainer.call("DELETE", f"pulls/comments/{top['id']}")
    run.release()
    await scene.settle()
    [answer] = await scene.said(number)
    assert "Scripted answer" in answer


async def test_closing_cancels_the_run_and_nothing_is_pushed(scene):
    number = await own_pull(scene)
    head = scene.repo.branch("change")
    run = await held_run(scene, number, "@oz-agent add a note")
    await scene.maintainer.close(number)
    await scene.settle()

    [said] = await scene.said(number)
    assert "Cancelled, because the pull request was closed" in said
    assert (run.state, scene.repo.branch("change")) == ("CANCELLED", head)


async def test_a_near_miss_gets_one_hint_and_only_for_a_maintainer(scene):
    number = await own_pull(scene)
    assert await ask(scene, number, "@ozagent fix it", by=scene.outsider) == []
    [hint] = await ask(scene, number, "@oz_agent fix it, @warp-bot")
    assert "`@oz-agent`" in hint
    assert scene.runs == []


async def test_the_agent_is_told_of_protected_paths_and_a_refusal_keeps_its_words(scene):
    number = await own_pull(scene)
    scene.script(agent=agent("mkdir .github/workflows; echo 'on: push' > .github/workflows/ci.yml"))
    [said] = await ask(scene, number, "@oz-agent add CI")

    assert "may not touch `.github/workflows/`" in scene.runs[0].task.prompt
    for phrase in ("Changed it.", "was not pushed", "`.github/workflows/ci.yml`", "git fetch", "+on: push"):
        assert phrase in said
    assert len(commits(scene, number)) == 1


async def test_a_thread_is_not_resolved_by_a_change_that_did_not_land(scene):
    number = await own_pull(scene)
    scene.repo.protected_branches.add("change")
    await scene.maintainer.review_comment(number, "@oz-agent please fix this", FILE, 1)
    await scene.settle()

    [said] = await scene.said(number)
    assert ("Scripted fix" in said, "git cherry-pick" in said) == (True, True)
    assert scene.repo.issues[number].threads[0].resolved_by is None


async def test_the_default_branch_is_never_pushed_to(scene):
    await scene.maintainer.commit("release", {"release.txt": "1\n"})
    head = await scene.set_files({"news.txt": "news\n"})
    number = (await scene.maintainer.open_pull("main", base="release", draft=True))["number"]
    [said] = await ask(scene, number, "@oz-agent add a note")
    assert "never pushes to the default branch" in said
    assert scene.repo.branch("main") == head


async def test_a_change_without_a_patch_fails_the_run(scene):
    number = await own_pull(scene)
    scene.script(agent=agent("true"))
    [said] = await ask(scene, number, "@oz-agent add a note")
    assert "reported a change but returned no patch" in said


async def test_a_patch_that_is_listed_late_is_waited_for(scene):
    number = await own_pull(scene)
    run = await held_run(scene, number, "@oz-agent add a note", late_artifacts=True)
    run.release()
    await scene.run_in("SUCCEEDED")
    patch = run.artifacts.pop(0)
    assert patch.filename == "changes.patch"
    reading = scene.oz.hold_reply(scene.repo.full_name, "download")
    run.publish_artifacts()
    await reading.arrived.wait()
    run.artifacts.append(patch)
    reading.release()
    await scene.settle()
    assert len(commits(scene, number)) == 2


async def test_a_patch_that_holds_the_runtimes_key_fails_the_run(scene):
    number = await own_pull(scene)
    scene.script(agent=agent(f"echo {scene.oz.api_key} > key.txt"))
    before = scene.repo.git.refs
    [said] = await ask(scene, number, "@oz-agent add a note")
    assert ("own secrets" in said, scene.oz.api_key in said) == (True, False)
    assert scene.repo.git.refs == before


@pytest.mark.parametrize(
    ("edits", "token_works", "reason"),
    [(False, True, "does not allow edits by maintainers"), (True, False, "denied to")],
)
async def test_a_fork_that_we_cannot_push_to_gets_an_offer_that_is_on_no_branch(
    scene, edits, token_works, reason
):
    scene.repo.app_may_push_to_fork_heads = token_works
    number = await fork_pull(scene, maintainer_can_modify=edits)
    before = scene.repo.git.refs
    [said] = await ask(scene, number, "@oz-agent add a note")

    [(ref, kept)] = scene.repo.git.refs.items() - before.items()
    assert ref.startswith("refs/ozflow/")
    for phrase in (reason, f"git fetch {scene.repo.clone_url} {ref}\ngit cherry-pick {kept}"):
        assert phrase in said
    assert f"refs/pull/{number}/head" in scene.runs[0].task.prompt
    assert len(commits(scene, number)) == 1


async def test_a_request_that_waits_behind_a_run_is_not_served_on_a_strangers_new_commit(scene):
    number = await fork_pull(scene)
    first = await held_run(scene, number, "@oz-agent why twenty?")
    await scene.maintainer.comment(number, "@oz-agent add a note")
    await scene.outsider.commit("change", {"conftest.py": "swapped\n"}, fork=True)
    await scene.github.webhooks.settled(scene.repo)
    first.release()
    await scene.settle()

    assert "New commits arrived from the fork" in (await scene.said(number))[-1]
    assert len(scene.runs) == 1
