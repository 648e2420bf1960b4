"""`ozflow demo`: the real service against the stand-ins."""

import asyncio
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from cli.demo.deployment import Deployment
from cli.demo.display import Display
from cli.demo.story import MissingError, play
from settings.loading import StartupError

_AGENT_SECONDS = 1
_INTERRUPTED = 130


def run_demo(keep: bool, harness: str) -> int:
    console = Console(highlight=False, markup=False)
    console.print("ozflow demo", style="bold")
    real, played = ("", "Oz") if harness == "oz" else (f", the {harness} CLI, its sandbox", "the model's API")
    console.print(f"The service{real} and Temporal are real. GitHub and {played} are local stand-ins.")
    console.print("The agent is scripted: it follows fixed rules and calls no model.\n", style="yellow")
    try:
        with TemporaryDirectory(prefix="ozflow-demo-") as directory:
            return asyncio.run(_demo(console, Path(directory), keep, harness))
    except StartupError as error:
        console.print(str(error), style="red")
        return 1
    except (KeyboardInterrupt, asyncio.CancelledError):
        return _INTERRUPTED


async def _demo(console: Console, directory: Path, keep: bool, harness: str) -> int:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    if task:
        loop.add_signal_handler(signal.SIGTERM, task.cancel)
    console.print("Starting. The first time, this may have to install the Temporal CLI.", style="dim")
    async with Deployment.start(
        directory, {"OZFLOW_JOB": f"harness={harness}"}, agent_seconds=_AGENT_SECONDS
    ) as deployment:
        missing = None
        try:
            await play(deployment, Display(console, deployment))
        except (MissingError, TimeoutError) as error:
            missing = str(error) or "a result within a minute"
        if missing:
            console.print(f"Missing: {missing}. The service's log ends:", style="red")
            console.print(deployment.service.log.read_text()[-3000:])
        else:
            console.print("Everything arrived.", style="bold green")

        if keep:
            console.print(f"The Temporal UI is at {deployment.ui_url}. Press Ctrl-C to stop.")
            done = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, done.set)
            await done.wait()
        else:
            console.print("Run `ozflow demo --keep` to browse the workflows in the Temporal UI.", style="dim")
    return 1 if missing else 0
