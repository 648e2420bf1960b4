"""Triage: what starts it, what the agent is given, and what is posted."""

import pytest

from tests.e2e.scene import REPORT, Scene, attached


async def test_a_new_issue_gets_labels_and_one_comment(scene):
    number = await scene.issue()
    await scene.settle()

    [comment] = await scene.said(number)
    assert comment.startswith("@outsider\n\n")
    assert "Scripted triage" in comment
    assert "Looking into" not in comment
    assert set(await scene.outsider.labels(number)) == {"triaged", "bug", "repro:high"}
    issue = await scene.outsider.issue(number)
    assert (issue["body"], issue["state"], issue["assignees"]) == (REPORT, "open", [])

    [run] = scene.runs
    assert run.title.startswith(f"Triage issue #{number} ")
    assert run.name == "triage-new-issues"
    assert run.environment_id == scene.oz.environment_id
    assert "session_sharing" not in run.body["config"]


async def test_an_issue_without_a_body_is_triaged(scene):
    number = await scene.issue("Crash", "")
    await scene.settle()

    [opened] = scene.github.webhooks.deliveries(scene.repo, "issues", "opened")
    assert opened.payload["issue"]["body"] is None
    assert "needs-info" in await scene.outsider.labels(number)


async def test_each_mention_gets_a_comment_of_its_own(scene):
    number = await scene.issue()
    await scene.settle()
    [first] = await scene.said(number)

    await scene.maintainer.comment(number, "@OZ-Agent, look again.\r\n")
    await scene.settle()

    kept, second = await scene.said(number)
    assert kept == first
    assert second.startswith("@maintainer\n\n")
    trigger = attached(scene.runs[1], "issue.json")["triggering_comment"]
    assert (trigger["body"], trigger["by_a_maintainer"]) == ("@OZ-Agent, look again.\r\n", True)
    assert "was triaged before" in scene.runs[1].task.prompt


async def test_an_answer_is_a_new_comment_and_changes_no_label(scene):
    with scene.unheard():
        number = await scene.issue()
    scene.triage_returns(
        comment_type="response",
        response_body="Use `total`.",
        details="It takes an empty list.",
        labels=["bug"],
        how={"hold_in": "INPROGRESS"},
    )
    await scene.outsider.comment(number, "@oz-agent is there a workaround?")
    await scene.until_said(number, "Looking into")
    _, progress = await scene.outsider.comments(number)
    (await scene.run_in()).release()
    await scene.settle()

    _, answer = await scene.outsider.comments(number)
    assert answer["id"] != progress["id"]
    assert "Use `total`." in answer["body"]
    assert "<summary>Reasoning</summary>\n\nIt takes an empty list." in answer["body"]
    assert await scene.outsider.labels(number) == []


async def test_questions_are_posted_anew_and_the_reply_edits_them_into_a_report(scene):
    number = await scene.issue("It crashes", "Help.")
    await scene.settle()
    [questions] = await scene.outsider.comments(number)
    created = scene.github.webhooks.deliveries(scene.repo, "issue_comment", "created")
    assert "1. What did you run" in created[-1].payload["comment"]["body"]
    assert set(await scene.outsider.labels(number)) == {"needs-info", "bug", "repro:unknown"}

    await scene.person("bystander").comment(number, "The same here.")
    await scene.outsider.comment(number, REPORT)
    await scene.settle()

    report, _, _ = await scene.outsider.comments(number)
    assert report["id"] == questions["id"]
    assert "please tell us" not in report["body"].partition("<summary>Earlier questions")[0]
    assert "What did you run" in report["body"].partition("<summary>Earlier questions")[2]
    assert set(await scene.outsider.labels(number)) == {"triaged", "bug", "repro:high"}
    _, second = scene.runs
    ours, theirs = attached(second, "issue.json")["comments"]
    assert "What did you run" in ours["body"]
    assert theirs["body"] == "The same here."


async def test_further_questions_are_posted_below_the_reply_and_the_first_ones_stay(scene):
    scene.triage_returns(follow_up_questions=["Which version?"])
    scene.triage_returns(follow_up_questions=["Which platform?"])
    number = await scene.issue()
    await scene.settle()
    await scene.outsider.comment(number, "Version 1.0.0.")
    await scene.settle()

    first, reply, second = [each["body"] for each in await scene.outsider.comments(number)]
    assert "Which version?" in first
    assert "Looking into" not in first
    assert reply == "Version 1.0.0."
    assert "Which platform?" in second
    assert await scene.outsider.labels(number) == ["needs-info"]


async def test_a_failed_repeat_keeps_the_earlier_questions_on_show(scene):
    scene.triage_returns(follow_up_questions=["Which version?"])
    scene.script(ends_in="FAILED", message="Out of memory")
    number = await scene.issue()
    await scene.settle()
    await scene.outsider.comment(number, "Where do I find that?")
    await scene.settle()

    [comment] = await scene.said(number)
    assert "Out of memory" in comment
    assert "Which version?" in comment


async def test_requests_are_served_in_order_and_waiting_replies_merge(scene):
    scene.triage_returns(follow_up_questions=["Which version?"])
    scene.triage_returns(comment_type="response", response_body="First.", how={"hold_in": "INPROGRESS"})
    scene.triage_returns(comment_type="response", response_body="Second.")
    number = await scene.issue()
    await scene.settle()

    await scene.maintainer.comment(number, "@oz-agent one?")
    busy = await scene.run_in(index=1)
    await scene.maintainer.comment(number, "@oz-agent two?")
    await scene.outsider.comment(number, "Version 1.")
    await scene.outsider.comment(number, "No, version 2.")
    await scene.github.webhooks.settled(scene.repo)
    assert len(scene.runs) == 2
    busy.release()
    await scene.settle()

    triggers = [attached(run, "issue.json")["triggering_comment"]["body"] for run in scene.runs[1:]]
    assert triggers == ["@oz-agent one?", "@oz-agent two?", "No, version 2."]


async def test_a_request_that_was_deleted_before_its_turn_starts_nothing(scene):
    with scene.unheard():
        number = await scene.issue()
    scene.github.webhooks.hold(scene.repo)
    comment = await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.maintainer.call("DELETE", f"issues/comments/{comment['id']}")
    scene.github.webhooks.resume(scene.repo)
    await scene.settle()

    assert scene.runs == []
    assert "was deleted" in (await scene.decisions(number))[-1]


async def test_closing_an_issue_cancels_its_triage_but_a_mention_is_still_answered(scene):
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.issue()
    run = await scene.run_in()
    await scene.outsider.close(number)
    await scene.settle()
    await scene.maintainer.comment(number, "@oz-agent is this closed?")
    await scene.settle()

    cancelled, answer = await scene.said(number)
    assert run.state == "CANCELLED"
    assert "the issue was closed" in cancelled
    assert "is closed" in answer


async def test_what_people_wrote_reaches_the_attachments_and_never_the_prompt(deployment):
    scene = await Scene.create(
        deployment,
        {
            ".github/ISSUE_TEMPLATE/idea.yml": "name: text-of-a-form\n",
            ".github/issue_template.md": "text-of-an-old-template\n",
            ".github/issue-triage/config.json": '{"labels": {"text-of-a-label": {"color": "112233"}}}',
            ".github/STAKEHOLDERS": "/text-of-a-pattern/ @maintainer\n",
            ".agents/skills/triage-issue-local/SKILL.md": "---\nname: front\n---\ntext-of-triage-rules\n",
            ".agents/skills/dedupe-issue-local/SKILL.md": "text-of-dedupe-rules\n",
        },
    )
    with scene.unheard():
        await scene.issue("text-of-an-older-title")
        number = await scene.issue("text-of-the-title", "text-of-the-body")
        await scene.outsider.comment(number, "text-of-a-comment")
        await scene.person("automation[bot]").comment(number, "noise-of-a-bot")
    await scene.maintainer.comment(number, "@oz-agent text-of-the-trigger")
    await scene.settle()

    [run] = scene.runs
    expected = {
        "issue.json": ["the-title", "the-body", "a-comment", "the-trigger"],
        "repository.json": ["a-form", "an-old-template", "a-label", "a-pattern"],
        "earlier_issues.json": ["an-older-title"],
        "guidance.md": ["triage-rules", "dedupe-rules"],
    }
    for name, texts in expected.items():
        for text in texts:
            assert f"text-of-{text}" in run.task.attachments[name].decode()
    assert "text-of-" not in run.task.prompt + run.title
    assert b"noise-of-a-bot" not in run.task.attachments["issue.json"]
    assert "name: front" not in attached(run, "guidance.md")
    assert "# Triage an issue" in run.task.prompt
    assert "# Look for duplicates" in run.task.prompt

    sent = run.task.prompt + str(run.body["config"]) + str(run.task.attachments)
    assert not [token for token in scene.github.credentials.tokens if token in sent]


@pytest.mark.parametrize(
    ("stakeholders", "owner"), [("/widgets/ @collaborator\n", "collaborator"), (None, "acme/maintainers")]
)
async def test_owners_are_hinted_without_a_ping_and_codeowners_is_the_fallback(
    deployment, stakeholders, owner
):
    files = {".github/STAKEHOLDERS": stakeholders, ".github/CODEOWNERS": "*.py @acme/maintainers\n"}
    scene = await Scene.create(deployment, files)
    number = await scene.issue()
    await scene.settle()

    [comment] = await scene.said(number)
    assert f"- `widgets/pricing.py`, looked after by `@{owner}`\n" in comment
