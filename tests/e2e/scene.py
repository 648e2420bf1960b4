"""A repository, its people, and what ozflow did there."""

import json
from uuid import uuid4

from standins.oz.switches import Script

QUICK = {
    "OZFLOW_FIRST_POLL_SECONDS": "0.05",
    "OZFLOW_RESULT_GRACE_SECONDS": "2",
    "OZFLOW_DISPATCH_SETTLE_SECONDS": "0.2",
}
REPORT = (
    "Calling average([]) in widgets/pricing.py crashes with ZeroDivisionError, where I expected to get 0."
)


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
