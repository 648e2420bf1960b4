"""Shows the demo in the terminal: each step as it happens, then what is on GitHub."""

import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from cli.demo.deployment import Deployment, until

_MARKUP = re.compile(r"<!--.*?-->|</?(?:details|sub)>", re.DOTALL)


class Display:
    def __init__(self, console: Console, deployment: Deployment) -> None:
        self._console, self._deployment = console, deployment
        self._began = time.monotonic()
        self._shown: set[object] = set()

    @asynccontextmanager
    async def scene(self, title: str) -> AsyncIterator[None]:
        """Somebody acts inside the block. Then each step is shown, until ozflow has nothing left to do."""
        self._console.print(f"\n{title}", style="bold")
        yield

        async def is_idle() -> bool:
            idle = await self._deployment.is_idle(self._deployment.standins.repo)
            for key, who, what in self._steps():
                if key not in self._shown:
                    self._shown.add(key)
                    self._step(who, what)
            return idle

        await until(is_idle)

    def _step(self, who: str, what: str) -> None:
        self._console.print(
            Text.assemble((f"{time.monotonic() - self._began:5.1f}s ", "dim"), (f"{who:<11}", "cyan"), what)
        )

    def body(self, title: str, markdown: str) -> None:
        plain = re.sub(r"</?summary>", "**", _MARKUP.sub("", markdown))
        self._console.print(
            Panel(Markdown(plain), title=Text(title), title_align="left", width=min(self._console.width, 100))
        )

    def _steps(self) -> Iterator[tuple[object, str, str]]:
        standins = self._deployment.standins
        deliveries = [
            each for each in standins.github.webhooks.deliveries(standins.repo) if each.finished.is_set()
        ]
        ours = [each for each in deliveries if each.payload["sender"]["login"] == standins.github.bot_login]
        for delivery in deliveries:
            if workflow := (delivery.answer or {}).get("workflow"):
                what = f"{delivery.event}.{delivery.action} on #{delivery.number}"
                yield delivery.guid, "gateway", f"{what} -> {delivery.status_code} {workflow}"
        for run in standins.oz.runs:
            for state in run.states:
                if state not in ("PENDING", "CLAIMED"):
                    yield (run.id, state), "Oz", f"{run.title.partition(' [')[0]}: {state}"
        for index, conversation in enumerate(standins.model.conversations):
            if not conversation.outputs:
                task = conversation.prompt.partition("# Your task\n\n")[2].partition(" of ")[0]
                yield index, "model", f"{conversation.model} is asked: {task}"
        for delivery in ours:
            label = delivery.payload.get("label", {}).get("name", "")
            what = ".".join(filter(None, (delivery.event, delivery.action)))
            where = f"#{delivery.number}" if delivery.number else delivery.payload.get("ref", "")
            yield (delivery.guid, "written"), "GitHub", f"{what} on {where} {label}".rstrip()
