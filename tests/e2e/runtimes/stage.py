"""A scene whose agents run on a chosen runtime, with the same controls for all three."""

import asyncio
import inspect
import json
from contextlib import suppress
from pathlib import Path

from cli.demo.deployment import until
from standins.agent.scripted import following
from standins.agent.through_model import as_model
from tests.e2e.scene import Scene

LOCAL = ("claude", "codex")
CONFIG = ".github/oz/config.yml"
ROLES = ("triage", "spec", "implement", "review", "respond", "verify")
SKILLS_KNOWN = "The rules and skills that you were given before still hold."
FOLLOW_UP, INTERRUPTED, GONE = (
    "This follows up your earlier work",
    "You were interrupted",
    "conversation is gone",
)
APPROVAL = {"verdict": "APPROVE", "body": "An assessment.", "comments": []}
# Of one reply of 1000 tokens in and 100 out, on the review's model: at $5 and $25 a million, and all at $4.
REPLY_USD = {"claude": 0.0075, "codex": 0.0044}


def config(**job):
    return {CONFIG: f"version: 1\njobs: {json.dumps(dict.fromkeys(ROLES, job))}\n"}


async def eventually(condition):
    async def look():
        return condition()

    return await until(look)


class Director:
    """One model serves every repository, so this picks the script by the one that the prompt names."""

    def __init__(self, deployment):
        self.deployment, self.stages = deployment, []

    async def stage_for(self, harness, files=None, **job):
        chosen = config(harness=harness, **job) if harness else {}
        stage = await Stage.create(self.deployment, chosen | (files or {}))
        stage.harness = harness
        self.stages.append(stage)
        return stage

    async def step(self, conversation):
        [stage] = [each for each in self.stages if each.owns(conversation)]
        step = stage.model(conversation)
        return await step if inspect.isawaitable(step) else step


class Stage(Scene):
    def __init__(self, deployment, repo):
        super().__init__(deployment, repo)
        self.harness, self.model = None, as_model()
        self.state_dir = Path(deployment.settings["OZFLOW_STATE_DIR"])

    def owns(self, conversation):
        return any(self.repo.full_name in prompt for prompt in conversation.prompts)

    def next_agent(self, script):
        self.model = as_model(script)
        if self.harness == "oz":
            self.script(times=1, agent=following(script))

    @property
    def conversations(self):
        return [each for each in self.deployment.standins.model.conversations if self.owns(each)]

    @property
    def conversation(self):
        """Our prompts in the latest conversation, oldest first."""
        if self.harness == "oz":
            latest = self.runs[-1].conversation_id
            return [run.task.prompt for run in self.runs if run.conversation_id == latest]
        return [prompt for prompt in self.conversations[-1].prompts if "# Your task" in prompt]

    async def quiet_pull(self, *files, **options):
        with self.unheard():
            return await self.pull(*files, **options)

    async def ask(self, number, words):
        await self.maintainer.comment(number, words)
        await self.settle()
        return (await self.said(number))[-1]

    async def recorded_runs(self, number):
        return (await self.deployment.status(self.repo, number)).journal.runs

    def on_disk(self, pattern):
        """This repository's part of the state folder. `{}` stands for the name of a run or session."""
        return sorted(self.state_dir.glob(pattern.format(f"*-{self.repo.id}-*")))

    @property
    def leftovers(self):
        """What no finished run should leave, however it ended."""
        inputs = ("workspaces/{}", "runs/{}/attachments", "runs/{}/index")
        return [path for pattern in inputs for path in self.on_disk(pattern)] + self.processes

    @property
    def processes(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                folder = (process / "cwd").readlink()
                if folder.parent == self.state_dir / "workspaces" and f"-{self.repo.id}-" in folder.name:
                    found.append((process / "cmdline").read_text().replace("\0", " ").strip())
        return found

    async def until_running(self, command):
        await eventually(lambda: command in self.processes)


async def together(*checks):
    """Most of these wait for a timer or a heartbeat, which they can do at the same time."""
    async with asyncio.TaskGroup() as group:
        for check in checks:
            group.create_task(check)
