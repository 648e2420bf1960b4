"""How a local run ends early, and what a restart of the service does to it."""

import pytest

from standins.model.script import Answer, Shell, in_order
from tests.e2e.runtimes.stage import (
    APPROVAL,
    INTERRUPTED,
    LOCAL,
    REPLY_USD,
    SKILLS_KNOWN,
    together,
)

WAITING = "sleep 300"
RETRY = "To try again, comment `/oz-review`."


async def test_each_limit_ends_the_run_with_its_name_and_how_to_retry(stage_for):
    async def check(harness, command, words, **job):
        stage = await stage_for(harness, **job)
        stage.model = in_order(Shell(command))
        number = await stage.pull()
        await stage.settle()

        [comment], [key] = await stage.said(number), job.keys() - {"effort"}
        for expected in ("This run failed", words, f"`{key}` of the `review` job", RETRY):
            assert expected in comment
        assert await stage.outsider.reviews(number) == []
        assert stage.leftovers == stage.on_disk("sessions/{}") == []
        [run] = await stage.recorded_runs(number)
        # The timeout can fall in the middle of a reply.
        if key != "timeout_seconds":
            assert run.cost_usd == pytest.approx(2 * REPLY_USD[harness])
            assert [each.effort for each in stage.conversations] == [job["effort"]] * 2

    await together(
        check("claude", "true", "limit of 2 turns", max_turns=2, effort="low"),
        check("codex", "true", "budget of $0.008", max_budget_usd=0.008, effort="medium"),
        check("claude", WAITING, "time limit of 2 seconds", timeout_seconds=2),
    )


async def test_closing_or_pushing_stops_the_agent_and_leaves_no_process(stage_for):
    async def waiting(harness):
        stage = await stage_for(harness)
        stage.model = in_order(Shell(WAITING))
        number = await stage.pull()
        await stage.until_running(WAITING)
        return stage, number

    async def close():
        stage, number = await waiting("claude")
        await stage.maintainer.close(number)
        await stage.settle()

        [comment], [run] = await stage.said(number), await stage.recorded_runs(number)
        assert "Cancelled, because the pull request was closed." in comment
        assert (run.outcome, run.cost_usd) == ("cancelled", REPLY_USD["claude"])
        assert stage.leftovers == await stage.outsider.reviews(number) == []

    async def push():
        stage, number = await waiting("codex")
        stage.model = in_order(Answer(APPROVAL))
        head = await stage.outsider.commit("change", {"widgets/tax.py": "RATE = 21\n"}, fork=True)
        await stage.settle()

        assert [each["commit_id"] for each in await stage.outsider.reviews(number)] == [head]
        assert len(await stage.said(number)) == 1
        assert [INTERRUPTED in prompt for prompt in stage.conversation] == [False, False]
        assert stage.leftovers == []

    await together(close(), push())


async def test_a_run_outlasts_sigterm_and_sigkill_and_needs_no_warp_key(stage_for, deployment):
    stages, late = [await stage_for(harness) for harness in LOCAL], await stage_for("claude")
    first_reply = deployment.standins.model.hold(late.repo.full_name)

    def next_attempt(word, then):
        for stage in (*stages, late):
            stage.model = in_order(Shell(f"echo {word} >> work.txt"), then)

    next_attempt("first", Shell(WAITING))
    for stage in stages:
        await stage.issue(by=stage.maintainer, labels=["auto-implement"])
    await together(*(stage.until_running(WAITING) for stage in stages))

    settings = deployment.settings
    try:
        assert await deployment.service.stop() == 0
        assert [stage.processes for stage in stages] == [[], []]
        next_attempt("second", Shell("sleep 301"))
        deployment.settings = {name: value for name, value in settings.items() if "WARP" not in name}
        await deployment.restart()
        # This one is killed in its first moments, when its session may not hold the prompt yet.
        await late.issue(by=late.maintainer, labels=["auto-implement"])
        await together(first_reply.arrived.wait(), *(stage.until_running("sleep 301") for stage in stages))
    finally:
        await deployment.service.stop(kill=True)
        first_reply.release()
        next_attempt("third", Answer({"changed": True, "pr_title": "Handle it", "pr_summary": "Done."}))
        deployment.settings = settings
        await deployment.restart()

    async def check(stage, remembered):
        await stage.until_said(1, "Implemented")
        await stage.settle()
        [pull], [run] = stage.repo.pulls, await stage.recorded_runs(1)
        assert (len(pull.comparison.commits), len(await stage.said(1))) == (1, 1)
        assert (await stage.maintainer.read_file("work.txt", pull.head_ref)).split() == remembered
        short = [(INTERRUPTED in prompt, SKILLS_KNOWN in prompt) for prompt in stage.conversation]
        assert short == [(False, False)] + [(True, True)] * (len(remembered) - 1)
        assert run.cost_usd == pytest.approx(2 * len(remembered) * REPLY_USD[stage.harness])
        assert stage.leftovers == []

    words = [b"first", b"second", b"third"]
    await together(check(late, words[2:]), *(check(stage, words) for stage in stages))
