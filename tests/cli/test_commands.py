"""The `ozflow` command, as a process."""

import pytest

from cli.demo.deployment import Process
from standins.serving import loopback_socket
from standins.stack import Standins


async def run(command, settings, directory):
    process = await Process.start(command, settings, directory)
    try:
        return await process.handle.wait(), process.log.read_text()
    finally:
        await process.stop()


@pytest.fixture
def taken_port():
    with loopback_socket() as listener:
        listener.listen()
        yield listener.getsockname()[1]


async def test_the_demo_shows_its_results_calls_its_agent_scripted_and_exits_0(tmp_path):
    status, output = await run("demo", {"COLUMNS": "200"}, tmp_path)

    assert status == 0, output
    for words in ("The agent is scripted", "Scripted triage", "Scripted review", "Everything arrived"):
        assert words in output


async def test_missing_settings_stop_the_service_with_one_message(tmp_path):
    status, output = await run("serve", {}, tmp_path)

    assert status == 1
    assert output.startswith("These settings need attention")
    assert all(" is not set: " in line for line in output.splitlines()[1:])
    assert "WARP_API_KEY" in output


async def test_credentials_that_github_refuses_stop_the_gateway_with_their_names(tmp_path, taken_port):
    async with Standins.start(tmp_path) as standins:
        wrong = {"OZ_GITHUB_APP_ID": "1", "TEMPORAL_ADDRESS": f"127.0.0.1:{taken_port}"}
        status, output = await run("gateway", standins.env | wrong, tmp_path)

    assert status == 1
    assert "does not accept OZ_GITHUB_APP_ID with OZ_GITHUB_APP_PRIVATE_KEY" in output
    assert "Traceback" not in output
