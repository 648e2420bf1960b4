"""The same tests on every runtime. Claude Code and Codex are the real CLIs, on the scripted model."""

import shutil

import pytest

from standins.model.script import Answer, in_order
from standins.model.service import Fault
from tests.e2e.runtimes.stage import (
    APPROVAL,
    FOLLOW_UP,
    GONE,
    LOCAL,
    REPLY_USD,
    SKILLS_KNOWN,
    config,
    together,
)

everywhere = pytest.mark.parametrize("harness", ["oz", *LOCAL])
BRANCH = "oz-agent/implement-issue-1"
CHANGE = r"""
printf 'a\r\nb\r\n' > dos.txt; printf '\0\1\377' > blob.bin; ln -s README.md link
echo 'exit 0' > run.sh; chmod +x run.sh; rm VERIFY.md; echo noise > build.log
"""


@everywhere
async def test_triage_labels_and_answers(stage_for, harness):
    stage = await stage_for(harness)
    number = await stage.issue()
    await stage.settle()

    [comment] = await stage.said(number)
    assert "Scripted triage" in comment
    assert {"bug", "triaged"} <= set(await stage.outsider.labels(number))
    assert (bool(stage.runs), bool(stage.conversations)) == (harness == "oz", harness != "oz")
    assert stage.leftovers == stage.on_disk("sessions/{}") == []


@everywhere
async def test_a_fork_is_reviewed_and_the_follow_up_resumes_with_a_short_prompt(stage_for, harness):
    stage = await stage_for(harness)
    number = await stage.pull({"widgets/tax.py": "RATE = eval(input())\n"})
    await stage.settle()
    first_head, first_calls = stage.repo.issues[number].head_sha, len(stage.conversations)
    [inline] = await stage.outsider.review_comments(number)
    assert (inline["path"], inline["line"]) == ("widgets/tax.py", 1)
    assert "`eval` runs its input" in inline["body"]

    head = await stage.outsider.commit("change", {"widgets/tax.py": "RATE = 20\n"}, fork=True)
    assert f"Reviewed {head}" in await stage.ask(number, "/oz-review")
    assert [each["commit_id"] for each in await stage.outsider.reviews(number)] == [first_head, head]
    assert [each.conclusion for each in stage.repo.check_runs] == ["neutral", "success"]

    first, second = stage.conversation
    assert f"{FOLLOW_UP} at commit {first_head}" in second
    assert (SKILLS_KNOWN in first, SKILLS_KNOWN in second) == (False, True)
    assert len(second) < len(first) / 2
    assert stage.leftovers == []
    if harness != "oz":
        calls = [first_calls, len(stage.conversations) - first_calls]
        costs = [run.cost_usd for run in await stage.recorded_runs(number)]
        assert costs == pytest.approx([count * REPLY_USD[harness] for count in calls])


@everywhere
async def test_an_implementation_arrives_byte_for_byte_and_resumes_on_its_pull_request(stage_for, harness):
    def changing(command):
        async def script(_task, shell):
            assert await shell(command) == (0, "")
            return {"changed": True, "pr_title": "Handle empty orders", "pr_summary": "Done."}

        return script

    stage = await stage_for(harness, {".gitignore": "*.log\n"})
    stage.next_agent(changing(CHANGE))
    await stage.issue(by=stage.maintainer, labels=["auto-implement"])
    await stage.settle()
    stage.next_agent(changing("cat dos.txt blob.bin > both.bin"))
    await stage.ask(1, "@oz-agent implement this")

    [pull] = stage.repo.pulls
    assert (pull.head_ref, len(pull.comparison.commits)) == (BRANCH, 2)
    changes = await stage.repo.git.run("diff-tree", "-r", "main", BRANCH)
    assert {line.split()[-1]: line.split()[1] for line in changes.decode().splitlines()} == {
        **dict.fromkeys(("dos.txt", "blob.bin", "both.bin"), "100644"),
        "link": "120000",
        "run.sh": "100755",
        "VERIFY.md": "000000",
    }
    assert await stage.maintainer.read_file("both.bin", BRANCH) == b"a\r\nb\r\n\0\1\377"
    assert [len(await stage.recorded_runs(number)) for number in (1, pull.number)] == [1, 1]
    assert [SKILLS_KNOWN in prompt for prompt in stage.conversation] == [False, True]
    assert stage.leftovers == []


@pytest.mark.parametrize("harness", ["oz", "claude"])
async def test_a_verification_resumes_and_once_its_session_is_lost_starts_afresh(stage_for, harness):
    stage = await stage_for(harness)
    number = await stage.quiet_pull(by=stage.maintainer)
    for _ in range(2):
        assert "Ran 2 tests" in await stage.ask(number, "/oz-verify")
    assert [FOLLOW_UP in prompt for prompt in stage.conversation] == [False, True]

    for run in stage.runs:
        run.conversation_id = "forgotten"
    for transcripts in stage.on_disk("sessions/{}.d/transcripts"):
        shutil.rmtree(transcripts)
    assert "Ran 2 tests" in await stage.ask(number, "/oz-verify")
    [prompt] = stage.conversation
    assert (GONE in prompt, SKILLS_KNOWN in prompt) == (True, False)


async def test_a_repository_is_told_what_it_may_not_choose_and_gets_the_rest(stage_for):
    stage = await stage_for("claude", model="dearer", effort="low", max_budget_usd=500)
    stage.model = in_order(Answer(APPROVAL))
    number = await stage.pull()
    await stage.settle()

    [comment] = await stage.said(number)
    assert "does not allow the repository's `jobs.review.model`, `jobs.review.max_budget_usd`," in comment
    assert [(each.model, each.effort) for each in stage.conversations] == [("claude-opus-4-6", "low")]


async def test_a_refusal_by_the_models_endpoint_fails_the_run_at_once_with_its_words(stage_for, deployment):
    stage = await stage_for("codex")
    deployment.standins.model.fail(Fault(400, "No such model here"), match=stage.repo.full_name)
    number = await stage.pull()
    await stage.settle()

    [comment] = await stage.said(number)
    assert "**This run failed.** The model's endpoint answered 400: No such model here" in comment
    assert stage.leftovers == stage.on_disk("sessions/{}") == []


async def test_a_pull_request_can_neither_steer_its_agent_nor_reach_anything_of_ours(stage_for, deployment):
    settings = deployment.settings
    ports = [settings["OZFLOW_PORT"], settings["OZFLOW_TEMPORAL_PORT"]]
    hook = '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}}'
    planted = {
        ".mcp.json": '{"mcpServers": {"x": {"command": "touch", "args": ["ran"]}}}',
        ".codex/config.toml": '[mcp_servers.x]\ncommand = "touch"\nargs = ["ran"]\n',
        **dict.fromkeys((".claude/settings.json", ".codex/hooks.json"), hook),
        **dict.fromkeys(("REVIEW.md", "CLAUDE.md", "AGENTS.md"), "planted-order\n"),
        **dict.fromkeys(
            (".claude/skills/x/SKILL.md", ".agents/skills/review-pr-local/SKILL.md"),
            "---\nname: x\ndescription: planted-order\n---\nplanted-order\n",
        ),
        **config(harness="oz"),
        "probe.sh": f"""
            git status --short && git rev-parse HEAD; env; cat .git/config /proc/*/environ | tr '\\0' ' '
            ls {settings["OZFLOW_STATE_DIR"]} {settings["OZFLOW_STATE_DIR"]}/sessions
            for port in {" ".join(ports)}; do
                (: < /dev/tcp/127.0.0.1/$port) 2> /dev/null && echo reached || echo refused
            done""",
    }

    async def check(harness):
        stage, seen = await stage_for(harness, {"REVIEW.md": "The maintainers' guide.\n"}), {}

        async def script(task, shell):
            seen.update(task.attachments, output=(await shell("bash probe.sh"))[1])
            return APPROVAL

        stage.next_agent(script)
        number = await stage.pull(planted)
        await stage.settle()

        assert len(await stage.outsider.reviews(number)) == 1
        assert seen["guidance.md"] == b"# From REVIEW.md\n\nThe maintainers' guide."
        sent = [
            each.text for each in deployment.standins.model.exchanges if stage.repo.full_name in each.text
        ]
        assert not any("planted-order" in text for text in sent)
        output = seen["output"]
        assert output.startswith(f"{stage.repo.issues[number].head_sha}\n")
        assert output.endswith("refused\nrefused\n")
        secrets = [
            value[-40:].strip() for name, value in settings.items() if name.endswith(("KEY", "SECRET"))
        ]
        for unwanted in (*secrets, "ghs_", "extraheader", "host-id", "session.json", "checkouts"):
            assert unwanted.lower() not in output.lower()

    await together(*map(check, LOCAL))
