"""Whole runs through the real service: how long they take, and how many calls they cost."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from statistics import median

from cli.demo.deployment import Deployment
from standins.github.model import Repo
from standins.github.person import Person
from standins.oz.switches import Script

_REPORT = "Calling average([]) crashes with ZeroDivisionError, where I expected it to return 0 for no items."
_MODULE = "".join(f"VALUE_{line} = {line}\n" for line in range(60))
_WRITES = ("POST", "PATCH")

Act = Callable[[Person, int], Awaitable[object]]


async def open_issue(outsider: Person, index: int) -> object:
    return await outsider.open_issue(f"Crash {index} in module_{index}", _REPORT)


def pull_opener(files: int) -> Act:
    async def open_pull(outsider: Person, index: int) -> object:
        changed = {f"change_{index}/module_{number}.py": _MODULE for number in range(files)}
        await outsider.commit(f"change-{index}", changed, fork=True)
        return await outsider.open_pull(f"outsider:change-{index}")

    return open_pull


async def new_repo(deployment: Deployment) -> tuple[Repo, Person]:
    github = deployment.standins.github
    repo = await github.create_repo(f"acme/bench-{random.randbytes(6).hex()}")
    github.installation(repo).limits.lift()
    return repo, github.person("outsider", repo)


async def _result_arrives(deployment: Deployment, repo: Repo, since: int) -> float:
    """The moment of the first write that carries the result: the review, or triage's labels."""

    def is_there() -> bool:
        calls = deployment.standins.github.calls(repo)[since:]
        return any(
            call.operation == "ChangeLabels" or (call.method in _WRITES and call.path.endswith("/reviews"))
            for call in calls
            if call.status == 200
        )

    async with asyncio.timeout(120):
        while not is_there():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return time.time()


async def end_to_end(deployment: Deployment, act: Act, repeats: int) -> dict[str, float]:
    """With an instant agent. The first run warms the token and is not counted."""
    repo, outsider = await new_repo(deployment)
    github, seconds, calls = deployment.standins.github, [], []
    for index in range(repeats + 1):
        before = len(github.calls(repo))
        await act(outsider, index)
        began = time.time()
        seconds.append(await _result_arrives(deployment, repo, before) - began)
        await deployment.settle(repo)
        calls.append(len(github.calls(repo)) - before)
    return {"seconds": median(seconds[1:]), "calls": max(calls[1:])}


async def after_the_agent(deployment: Deployment, act: Act, repeats: int) -> dict[str, float]:
    """From the Oz run's end to our last write. The session link is shown first, at one call's cost."""
    repo, outsider = await new_repo(deployment)
    github, oz = deployment.standins.github, deployment.standins.oz
    oz.script(repo.full_name, Script(hold_in="INPROGRESS"))
    seconds, calls = [], []
    for index in range(repeats + 1):
        before = len(github.calls(repo))
        await act(outsider, index)
        run = await oz.wait_for_run(repo.full_name, state="INPROGRESS", index=index)
        # Long enough for the link to be shown, and at a random point of the watcher's period.
        await asyncio.sleep(1.5 + random.random())
        run.release()
        await deployment.settle(repo)
        seconds.append(time.time() - (run.ended_at or 0))
        calls.append(len(github.calls(repo)) - before)
    return {"median seconds": median(seconds[1:]), "worst seconds": max(seconds[1:]), "calls": max(calls[1:])}


async def burst(deployment: Deployment, pulls: int) -> dict[str, float]:
    """One-file pull requests, delivered 16 at a time."""
    repo, outsider = await new_repo(deployment)
    webhooks = deployment.standins.github.webhooks
    webhooks.hold(repo)
    for index in range(pulls):
        await pull_opener(1)(outsider, index)
    began = time.time()
    webhooks.resume(repo)
    while not all(pull.reviews for pull in repo.pulls):  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    finished = time.time() - began
    await deployment.settle(repo)
    acks = [delivery.duration for delivery in webhooks.deliveries(repo, "pull_request", "opened")]
    return {"slowest answer seconds": max(acks), "seconds to finish": finished}
