import asyncio
import json
import signal
import sys
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]


async def launch_and_look(directory, stop):
    """Returns the id of the seeded repository."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "standins", "--dir", directory, cwd=ROOT, stderr=asyncio.subprocess.PIPE
    )
    try:
        assert b"ready" in await process.stderr.readline()
        manifest = json.loads((directory / "standins.json").read_text())
        assert Path(manifest["env"]["OZFLOW_STATE_DIR"]).is_relative_to(directory)
        assert manifest["gateway_url"].endswith(manifest["env"]["OZFLOW_PORT"])
        url = f"{manifest['github_api_url']}/repos/{manifest['repo']}"
        headers = {"authorization": f"token {manifest['tokens']['outsider']}"}
        async with httpx.AsyncClient(headers=headers, trust_env=False) as client:
            assert (await client.get(f"{url}/issues")).json() == []
            assert (await client.get(f"{manifest['github_api_url']}/_calls")).json() == []
            return (await client.get(url)).json()["id"]
    finally:
        process.send_signal(stop)
        assert await process.wait() == 0


async def test_each_start_in_a_folder_is_fresh_and_stops_cleanly(tmp_path):
    first = await launch_and_look(tmp_path, signal.SIGTERM)
    second = await launch_and_look(tmp_path, signal.SIGINT)
    assert first != second
