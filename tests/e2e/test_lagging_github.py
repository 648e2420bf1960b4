"""A webhook can arrive before GitHub's API shows what it announces."""


async def test_an_issue_that_cannot_be_read_yet_is_waited_for(scene):
    scene.repo.lagging_reads = 1
    number = await scene.issue()
    await scene.settle()

    assert scene.repo.lagging_reads == 0
    assert "triaged" in await scene.maintainer.labels(number)


async def test_a_redelivery_gets_another_chance_if_it_never_could_be_read(scene):
    scene.repo.lagging_reads = 1000
    number = await scene.issue()
    await scene.settle()
    assert scene.runs == []
    assert "could not read this issue" in (await scene.said(number))[0]

    scene.repo.lagging_reads = 0
    scene.github.webhooks.redeliver(scene.github.webhooks.deliveries(scene.repo, "issues", "opened")[0])
    await scene.settle()
    assert len(scene.runs) == 1
