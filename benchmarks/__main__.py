"""`make bench`: the real service against the stand-ins, with 50 ms added to each GitHub call."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from benchmarks import runs
from cli.demo.deployment import Deployment

console = Console(highlight=False, markup=False)


def show(name: str, figures: dict[str, float]) -> None:
    console.print(
        f"{name:<44}" + ", ".join(f"{key} {value:.3g}" for key, value in figures.items()), soft_wrap=True
    )


async def main(directory: Path) -> None:
    async with Deployment.start(directory, latency_ms=50) as deployment:
        show("Webhook to triage", await runs.end_to_end(deployment, runs.open_issue, 9))
        for files, repeats in ((1, 9), (30, 9), (300, 5), (3000, 3)):
            figures = await runs.end_to_end(deployment, runs.pull_opener(files), repeats)
            show(f"Webhook to review, {files} files", figures)
        show(
            "Oz run's end to last write, triage", await runs.after_the_agent(deployment, runs.open_issue, 10)
        )
        show(
            "Oz run's end to last write, 30-file review",
            await runs.after_the_agent(deployment, runs.pull_opener(30), 10),
        )
        show("Burst of 50 pull requests", await runs.burst(deployment, 50))


with TemporaryDirectory(prefix="ozflow-bench-") as temporary:
    asyncio.run(main(Path(temporary)))
