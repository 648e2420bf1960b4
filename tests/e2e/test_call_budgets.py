"""What a run costs in calls to GitHub once its token is there."""

import pytest

from tests.e2e.scene import Scene

QUESTIONS = {"follow_up_questions": ["Which version?"]}
ANSWER = {"comment_type": "response", "response_body": "Yes."}
REPORT = {"labels": ["bug"]}


async def cost(scene, number, act):
    """Of the dearest course, in which the session link is shown before the result."""
    before, index = len(scene.calls), len(scene.runs)
    await act
    run = await scene.run_in(index=index)
    await scene.until_said(number, run.session_id)
    run.release()
    await scene.settle()
    assert (await scene.decisions(number))[-1].endswith(" delivered")
    return [
        call.operation or f"{call.method} {call.path}"
        for call in scene.calls[before:]
        if not call.path.startswith("/app")
    ]


@pytest.mark.parametrize("result", [REPORT, QUESTIONS], ids=["report", "questions"])
async def test_a_new_issue_costs_at_most_8(scene, result):
    scene.triage_returns(**result, how={"hold_in": "INPROGRESS"})

    assert len(await cost(scene, 1, scene.issue())) <= 8


@pytest.mark.parametrize(
    ("text", "result"),
    [
        pytest.param("@oz-agent triage this", REPORT, id="mention"),
        pytest.param("@oz-agent really?", ANSWER, id="answer"),
        pytest.param("Version 1.", REPORT, id="reply"),
        pytest.param("Version 1.", REPORT | QUESTIONS, id="reply that leads to new labels and questions"),
    ],
)
async def test_a_repeated_triage_costs_at_most_8(scene, text, result):
    scene.triage_returns(**QUESTIONS)
    scene.triage_returns(**result, how={"hold_in": "INPROGRESS"})
    number = await scene.issue()
    await scene.settle()

    assert len(await cost(scene, number, scene.outsider.comment(number, text))) <= 8
    assert len([call for call in scene.calls if call.path.endswith("/access_tokens")]) == 1


@pytest.mark.parametrize(
    ("author", "has_spec", "asker"),
    [
        pytest.param("maintainer", True, None, id="a member's, with a spec"),
        pytest.param("outsider", False, None, id="an outsider's"),
        pytest.param("outsider", True, None, id="an outsider's, with a spec"),
        pytest.param(
            "outsider", True, "maintainer", id="an outsider's, with a spec, asked for again by a member"
        ),
    ],
)
async def test_a_review_of_30_files_costs_at_most_10(deployment, author, has_spec, asker):
    scene = await Scene.create(deployment, {"specs/GH1/product.md": "A plan.\n"} if has_spec else {})
    if asker:
        scene.returns("review.json", {"verdict": "REJECT", "body": "Not yet."}, times=1)
    scene.script(hold_in="INPROGRESS")
    with scene.unheard():
        issue = await scene.issue()
    files = {f"part_{index}.py": "x = 1\n" for index in range(30)}
    act = scene.pull(files, by=scene.person(author), body=f"Fixes #{issue}")
    if asker:
        await act
        await scene.settle()
        act = scene.person(asker).comment(2, "/oz-review")

    assert len(await cost(scene, 2, act)) <= 10
    assert ("spec_context.md" in scene.runs[0].task.attachments) == has_spec
    assert bool(scene.repo.issues[2].reviewers) == (author == "outsider")
