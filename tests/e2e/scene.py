"""A repository, its people, and what ozflow did there."""

import json
from contextlib import contextmanager
from uuid import uuid4

from cli.demo.deployment import until
from domain.names import Names
from domain.payloads import Payload
from domain.routing import route
from standins.oz.switches import Script

QUICK = {
    "OZFLOW_FIRST_POLL_SECONDS": "0.05",
    "OZFLOW_RESULT_GRACE_SECONDS": "2",
    "OZFLOW_DISPATCH_SETTLE_SECONDS": "0.2",
    "OZFLOW_ALLOWED_HARNESSES": "claude,codex",
}
REPORT = (
    "Calling average([]) in widgets/pricing.py crashes with ZeroDivisionError, where I expected to get 0."
)


def attached(run, name):
    content = run.task.attachments[name].decode()
    return json.loads(content) if name.endswith(".json") else content


def run_id_of(run):
    """The id of the workflow that started an Oz run."""
    return run.title.rpartition(" ")[2].removesuffix("]")


def finding(path="widgets/tax.py", line=1, severity="important", body="This is wrong.", **more):
    return {"path": path, "line": line, "severity": severity, "body": body, **more}


class Scene:
    def __init__(self, deployment, repo):
        self.deployment, self.repo = deployment, repo
        self.github, self.oz = deployment.standins.github, deployment.standins.oz
        self.maintainer, self.outsider = self.person("maintainer"), self.person("outsider")

    @classmethod
    async def create(cls, deployment, files=None, **options):
        name = f"acme/repo-{uuid4().hex[:10]}"
        return cls(deployment, await deployment.standins.github.create_repo(name, files, **options))

    def person(self, login):
        return self.github.person(login, self.repo)

    async def settle(self):
        await self.deployment.settle(self.repo)

    async def set_files(self, files):
        return await self.maintainer.commit(self.repo.default_branch, files)

    async def issue(self, title="average() crashes on an empty order", body=REPORT, by=None, **options):
        return (await (by or self.outsider).open_issue(title, body, **options))["number"]

    async def pull(self, files=None, by=None, branch="change", body="", **options):
        """An outsider's comes from a fork."""
        by = by or self.outsider
        from_fork = by.login == "outsider"
        await by.commit(branch, files or {"widgets/tax.py": "RATE = 20\n"}, fork=from_fork)
        head = f"{by.login}:{branch}" if from_fork else branch
        return (await by.open_pull(head, body=body, **options))["number"]

    def script(self, times=None, **how):
        return self.oz.script(self.repo.full_name, Script(**how), times=times)

    def returns(self, name, result, times=None, **how):
        return self.script(times, files={name: json.dumps(result).encode()}, **how)

    def triage_returns(self, times=1, how=None, **result):
        return self.returns("triage_result.json", {"summary": "An assessment.", **result}, times, **how or {})

    def review_returns(self, *findings, verdict="APPROVE", times=1, how=None, **result):
        review = {"verdict": verdict, "body": "An assessment.", "comments": findings, **result}
        return self.returns("review.json", review, times, **how or {})

    @contextmanager
    def unheard(self):
        """What happens in the block reaches ozflow by no webhook."""
        self.github.webhooks.drop(self.repo)
        yield
        self.github.webhooks.resume(self.repo)

    def event_of(self, delivery):
        """What the gateway would make of a delivery."""
        return route(delivery.event, delivery.guid, Payload.model_validate(delivery.payload), Names()).event

    def workflow_of(self, run):
        return self.deployment.temporal.get_workflow_handle(run_id_of(run))

    async def until_said(self, number, words):
        async def look():
            return next((body for body in await self.said(number) if words in body), None)

        return await until(look)

    async def run_in(self, state="INPROGRESS", index=0):
        return await self.oz.wait_for_run(self.repo.full_name, state=state, index=index)

    @property
    def runs(self):
        return self.oz.runs_for(self.repo.full_name)

    @property
    def calls(self):
        return self.github.calls(self.repo)

    async def said(self, number):
        """The bodies of the App's comments."""
        comments = await self.maintainer.comments(number)
        return [each["body"] for each in comments if each["user"]["login"] == self.github.bot_login]

    async def decisions(self, number):
        status = await self.deployment.status(self.repo, number)
        return [decision.text for decision in status.journal.decisions] if status else []
