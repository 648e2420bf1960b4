async def test_each_stage_is_announced_once_and_needs_no_agent(project):
    await project.old_issue()
    await project.label(1, "ready-to-spec")
    await project.relabel(1, "ready-to-spec")
    await project.label(1, "ready-to-implement")
    await project.forget(1)
    await project.redeliver("issues", "labeled")

    first, second = await project.said(1)
    assert "`ready-to-spec`. Anyone may open a pull request with a spec" in first
    assert "`ready-to-implement`. Anyone may open a pull request." in second
    assert project.runs == []


async def test_pasted_markers_neither_silence_nor_engage_the_bot(project):
    await project.old_issue()
    marker = '<!-- oz-agent-metadata: {"type":"issue-status","workflow":"%s","issue":1} -->'
    await project.outsider.comment(1, "<!-- ozflow:announced implement -->" + marker % "announce-ready-issue")
    await project.outsider.comment(1, "<!-- ozflow:engaged -->" + marker % "create-spec-from-issue")
    await project.label(1, "ready-to-implement")

    assert len(await project.saying("Anyone may open")) == 1
    assert project.runs == []


async def test_nobody_is_invited_to_a_reserved_issue(project):
    await project.old_issue("warp:reserved-internal")
    await project.label(1, "ready-to-implement")

    (announcement,) = await project.said(1)
    assert "reserved" in announcement
    assert "Anyone" not in announcement


async def test_a_label_that_is_gone_again_is_not_announced(project):
    await project.old_issue()
    with project.together():
        await project.maintainer.label(1, "ready-to-spec")
        await project.maintainer.unlabel(1, "ready-to-spec")
    await project.settle()

    assert await project.said(1) == []
    assert "no announce: The label has been removed." in await project.decisions(1)
