"""`ozflow run`, as a process that has only the settings that each test names."""

import asyncio
import os
import re
import signal
import sys
from dataclasses import dataclass

import pytest

from standins.github.git import ZERO_SHA
from standins.model.script import Answer, Shell, in_order
from standins.oz.switches import Script
from tests.e2e.runtimes.stage import FOLLOW_UP, together
from worker.temporal_cli import find_temporal_cli

AGENT_KEYS = {"claude": "ANTHROPIC_", "codex": "OPENAI_"}
RUN_ID = re.compile(r"by-hand-\w+")


@dataclass
class Ended:
    status: int
    printed: str
    told: str


class Terminal:
    def __init__(self, deployment, folder, temporal_cli):
        self.deployment, self.folder = deployment, folder
        self.base = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
        self.base |= {"OZFLOW_TEMPORAL_CLI": str(temporal_cli)}
        self.base |= self.settings("GITHUB_API_BASE_URL", "OZFLOW_TEMPORAL_PORT", "OZFLOW_STATE_DIR")

    def settings(self, *prefixes):
        return {name: value for name, value in self.deployment.settings.items() if name.startswith(prefixes)}

    def as_person(self, login, harness):
        token = self.deployment.standins.github.token_of(login)
        return {"GITHUB_TOKEN": token} | self.settings(AGENT_KEYS[harness])

    async def start(self, settings, stage, role, number, *flags):
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "cli", "run", role, f"{stage.repo.full_name}#{number}", *flags),
            env=self.base | settings,
            cwd=self.folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )

    async def finish(self, process):
        try:
            printed, told = (each.decode() for each in await process.communicate())
        finally:
            if process.returncode is None:
                process.kill()
        assert not re.search(r"Traceback|Warning|\d\d:\d\d:\d\d", told), told
        return Ended(process.returncode, printed, told)

    async def run(self, *command):
        return await self.finish(await self.start(*command))


@pytest.fixture
async def terminal(deployment, tmp_path):
    return Terminal(deployment, tmp_path, await find_temporal_cli(os.environ.get("OZFLOW_TEMPORAL_CLI")))


async def test_a_token_and_one_key_give_a_review_whose_prompt_can_be_seen_first(stage_for, terminal):
    stage = await stage_for(None)
    number = await stage.quiet_pull({"widgets/tax.py": "RATE = eval(input())\n"})
    (terminal.folder / "skills/review-pr").mkdir(parents=True)
    (terminal.folder / "skills/review-pr/SKILL.md").write_bytes(b"\xef\xbb\xbfOur own way.\r\n")
    (terminal.folder / "trial.yml").write_bytes(
        b"\xef\xbb\xbfversion: 1\r\njobs: {review: {effort: low}}\r\n"
    )
    command = (terminal.as_person("maintainer", "claude"), stage, "review", number, "--config", "trial.yml")
    with stage.unheard():
        ended, shown = await asyncio.gather(
            terminal.run(*command, "--param", "model=claude-sonnet-4-6"),
            terminal.run(command[0] | {"OZFLOW_STATE_DIR": "unused"}, *command[1:], "--show-prompt"),
        )

    [review], [inline] = await stage.outsider.reviews(number), await stage.outsider.review_comments(number)
    assert (ended.status, ended.printed) == (0, f"{review['html_url']}\n"), ended.told
    assert re.search(r"\n  Bash: .*\nThe run cost \$0\.\d\d on claude\.\n\Z", ended.told, re.DOTALL)
    assert (review["user"]["login"], inline["line"], stage.repo.check_runs) == ("maintainer", 1, [])
    assert "/oz-review" not in review["body"]
    assert {(each.model, each.effort) for each in stage.conversations} == {("claude-sonnet-4-6", "low")}
    assert stage.calls == stage.leftovers == list(terminal.folder.glob("ozflow-run-*")) == []

    prompt = shown.printed.replace(str(terminal.folder / "unused"), str(stage.state_dir))
    assert RUN_ID.sub("", prompt).startswith(
        f"===== Prompt =====\n{RUN_ID.sub('', stage.conversation[0])}\n\n="
    )
    assert "===== Attachment pr_diff.txt =====" in prompt

    # Only the session's own folder can tell that these skills are new to it.
    changed = await terminal.run(*command, "--skills", "skills", "--show-prompt")
    assert [words in changed.printed for words in (FOLLOW_UP, "\nOur own way.\n")] == [True, True]


async def a_dry_run_prints_the_effects_and_needs_no_right_to_write(stage_for, terminal):
    stage = await stage_for(None)
    with stage.unheard():
        number = await stage.issue()
    reader = terminal.as_person("outsider", "codex")
    ended = await terminal.run(reader, stage, "implement", number, "--dry-run")

    assert ended.status == 0, ended.told
    assert re.findall(r"^===== Would (.*) =====$", ended.printed, re.MULTILINE) == [
        *("push the change", "open the pull request", "post the result")
    ]
    assert "+def attempt_1(prices):" in ended.printed
    assert ended.told.endswith("Dry run: nothing was written to GitHub.\n")
    assert (await stage.outsider.comments(number), list(stage.repo.git.refs)) == ([], ["refs/heads/main"])
    assert stage.leftovers == stage.on_disk("sessions/{}") == []


async def triage_of_an_empty_repository_spares_what_the_tokens_owner_did(stage_for, terminal):
    stage = await stage_for(None)
    stage.model = in_order(Answer({"summary": "An assessment.", "labels": ["bug"]}))
    await stage.repo.git.set_refs({"refs/heads/main": ZERO_SHA})
    with stage.unheard():
        number = await stage.issue()
        await stage.maintainer.label(number, "documentation")
        await stage.maintainer.comment(number, "My own remark.")
        ended = await terminal.run(terminal.as_person("maintainer", "codex"), stage, "triage", number)

    assert ended.status == 0, ended.told
    assert sorted(await stage.outsider.labels(number)) == ["bug", "documentation", "triaged"]
    remark, report = (each["body"] for each in await stage.outsider.comments(number))
    assert (remark, "An assessment." in report) == ("My own remark.", True)
    assert "Your working folder is empty." in stage.conversation[0]


async def ctrl_c_cancels_the_agent_and_finishes_the_comment(stage_for, terminal):
    stage = await stage_for(None)
    stage.model = in_order(Shell("sleep 300"))
    number = await stage.quiet_pull()
    with stage.unheard():
        process = await terminal.start(terminal.as_person("maintainer", "codex"), stage, "verify", number)
        ending = asyncio.create_task(terminal.finish(process))
        await stage.until_running("sleep 300")
        os.killpg(process.pid, signal.SIGINT)
        ended = await ending

    [comment] = await stage.outsider.comments(number)
    assert (ended.status, ended.printed) == (130, ""), ended.told
    assert "verify cancelled" in ended.told
    assert "will try again" not in ended.told
    assert "To try again, repeat the `ozflow run` command." in comment["body"]
    assert stage.leftovers == []


async def test_three_runs_with_a_token_share_one_state_folder(stage_for, terminal):
    await together(
        a_dry_run_prints_the_effects_and_needs_no_right_to_write(stage_for, terminal),
        triage_of_an_empty_repository_spares_what_the_tokens_owner_did(stage_for, terminal),
        ctrl_c_cancels_the_agent_and_finishes_the_comment(stage_for, terminal),
    )
    assert list(terminal.folder.glob("ozflow-run-*")) == []


async def test_with_the_apps_settings_it_goes_through_the_running_service(stage_for, terminal):
    """Without an agent key of its own, only the service can have done the work."""
    app = terminal.settings("OZ_GITHUB_APP_")
    stage = await stage_for("oz")
    with stage.unheard():
        issue, closed = await stage.issue(), await stage.issue()
        pull = await stage.pull(by=stage.maintainer)
        await stage.maintainer.close(closed)

    async def check(role, number, *flags, status=0, words):
        ended = await terminal.run(app, stage, role, number, *flags)
        assert (ended.status, words in ended.told) == (status, True), ended.told

    stage.oz.script("Verify pull request", Script(ends_in="FAILED", message="Out of luck"), times=1)
    await together(
        check("spec", issue, words="spec delivered"),
        check("respond", pull, "--param", "request=@oz-agent please add a note", words="respond delivered"),
        check("verify", pull, status=1, words="verify failed: The Oz run failed: Out of luck."),
        check("implement", closed, status=1, words="no implement: This issue is closed."),
    )
    await stage.settle()
    assert b"please add a note" in await stage.maintainer.read_file("NOTES.md", "change")
    assert await stage.maintainer.read_file("specs/GH1/tech.md", "oz-agent/spec-issue-1")
    assert await stage.said(closed) == []
