"""A scene with the steps of an issue's life. Its first issue is always #1."""

import json
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from standins.agent.scripted import following
from standins.github.model import timestamp
from tests.e2e.scene import Scene

SPEC_BRANCH, WORK_BRANCH = "oz-agent/spec-issue-1", "oz-agent/implement-issue-1"
PRODUCT, TECH, CODE = "specs/GH1/product.md", "specs/GH1/tech.md", "scripted/issue_1.py"
SPEC, OTHER_SPEC = "An empty order averages to zero.\n", "An empty order is an error.\n"
GATE = {".github/oz/config.yml": "version: 1\nreview:\n  require_ready_issue: true\n"}


class Project(Scene):
    @property
    def app(self):
        return self.github.as_app(self.repo)

    @contextmanager
    def together(self, *, reverse=False):
        """The webhooks arrive only when all of this has happened."""
        self.github.webhooks.hold(self.repo)
        yield
        self.github.webhooks.resume(self.repo, reverse=reverse)

    def a_minute_passes(self):
        """GitHub's clock shows whole seconds, so what is to count as earlier has to be made older."""
        for issue in self.repo.issues.values():
            for record in (issue, *issue.events, *issue.comments):
                for name in ("created_at", "updated_at", "edited_at"):
                    if moment := getattr(record, name, None):
                        setattr(record, name, _earlier(moment))
        for delivery in self.github.webhooks.deliveries(self.repo):
            if issue := delivery.payload.get("issue"):
                issue["updated_at"] = _earlier(issue["updated_at"])

    async def old_issue(self, *labels, assigned=False):
        """An outsider's, as a maintainer left it a minute ago."""
        with self.unheard():
            number = await self.issue()
            if labels:
                await self.maintainer.label(number, *labels)
            if assigned:
                await self.maintainer.assign(number, "oz-agent")
        self.a_minute_passes()
        return number

    async def spec_pull(self, by=None, files=None, body="Related issue: #1"):
        """Committed an hour ago; by the App, unless somebody else writes it."""
        by, branch = (by, "my-plan") if by else (self.app, SPEC_BRANCH)
        home = await by.fork() if by is self.outsider else self.repo
        signature = replace(self.github.user(by.login).signature(), seconds=int(time.time()) - 3600)
        commit = await home.git.write_commit(
            self.repo.branch("main"), files or {PRODUCT: SPEC}, "Plan", signature
        )
        await home.git.set_refs({f"refs/heads/{branch}": commit})
        with self.unheard():
            return (await by.open_pull(f"{home.owner.login}:{branch}", "spec: empty orders", body))["number"]

    async def awaiting_approval(self, *, assigned=True, **spec):
        await self.old_issue("ready-to-spec", assigned=assigned)
        return await self.spec_pull(**spec)

    async def label(self, number, *names):
        await self.maintainer.label(number, *names)
        await self.settle()

    async def relabel(self, number, name):
        await self.maintainer.unlabel(number, name)
        await self.label(number, name)

    async def ask(self, words, number=1, by=None):
        await (by or self.maintainer).comment(number, f"@oz-agent {words}")
        await self.settle()

    async def unassign(self):
        await self.maintainer.call("DELETE", "issues/1/assignees", {"assignees": ["oz-agent"]})

    async def redeliver(self, event, action):
        for delivery in self.github.webhooks.deliveries(self.repo, event, action):
            self.github.webhooks.redeliver(delivery)
        await self.settle()

    def workflow(self, number):
        return self.deployment.temporal.get_workflow_handle(self.deployment.workflow_id(self.repo, number))

    async def forget(self, *numbers):
        """As after days without an event."""
        for number in numbers:
            await self.workflow(number).terminate()

    def agent_writes(self, path, **result):
        async def script(_task, shell):
            await shell(f"mkdir -p $(dirname {path}) && echo more >> {path}")
            return {"changed": True, "pr_title": "Handle empty orders", "pr_summary": "Done.", **result}

        self.script(times=1, agent=following(script))

    @property
    def work(self):
        """The runs other than reviews, by the first word of their titles."""
        return [word for run in self.runs if (word := run.title.split()[0]) != "PR"]

    @property
    def branches(self):
        heads = (
            ref.removeprefix("refs/heads/") for ref in self.repo.git.refs if ref.startswith("refs/heads/")
        )
        return sorted(set(heads) - {"main"})

    def given(self, name, index=-1):
        """An attachment of an implementation run."""
        runs = [run for run in self.runs if run.title.startswith("Implement")]
        return runs[index].task.attachments.get(name, b"").decode()

    def issue_given(self, index=-1):
        return json.loads(self.given("issue.json", index))

    def paths(self, pull):
        return sorted(file.path for file in self.repo.issues[pull].comparison.diff.files)

    def commits(self, pull):
        return self.repo.issues[pull].comparison.commits

    async def saying(self, phrase, number=1):
        return [body for body in await self.said(number) if phrase in body]


def _earlier(moment):
    return timestamp(datetime.fromisoformat(moment).timestamp() - 60)
