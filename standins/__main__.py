"""`python -m standins --dir DIR` runs the stand-ins alone, until it is interrupted."""

import argparse
import asyncio
import json
import signal
import sys
from pathlib import Path
from typing import Any

from standins.stack import Standins

MANIFEST = "standins.json"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m standins",
        description=f"Run stand-ins for GitHub and Oz on loopback, and describe them in DIR/{MANIFEST}.",
    )
    parser.add_argument("--dir", type=Path, required=True, help="where to keep repositories and state")
    parser.add_argument("--agent-seconds", type=float, default=0, help="how long each agent run takes")
    parser.add_argument(
        "--latency-ms", type=float, default=0, help="delay on each GitHub API call by the App"
    )
    parser.add_argument("--no-rate-limits", action="store_true", help="lift GitHub's rate limits")
    return parser.parse_args()


def publish(manifest: dict[str, Any], path: Path) -> None:
    """Whoever waits for the file never sees half of it."""
    draft = path.with_suffix(".tmp")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(manifest, indent=2) + "\n")
    draft.replace(path)
    sys.stderr.write(f"The stand-ins are ready: {path}\n")


async def run(arguments: argparse.Namespace) -> None:
    interrupted = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, interrupted.set)
    async with Standins.start(
        arguments.dir, agent_seconds=arguments.agent_seconds, latency_ms=arguments.latency_ms
    ) as standins:
        if arguments.no_rate_limits:
            standins.github.installation(standins.repo).limits.lift()
        publish(standins.manifest(), arguments.dir / MANIFEST)
        await interrupted.wait()


def main() -> None:
    arguments = parse_arguments()
    manifest = arguments.dir / MANIFEST
    manifest.unlink(missing_ok=True)
    try:
        asyncio.run(run(arguments))
    finally:
        manifest.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
