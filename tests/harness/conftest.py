import os
from pathlib import Path

import pytest

from standins.model.script import Say, in_order
from standins.model.service import ModelService
from standins.serving import serve
from tests.harness.bench import Bench, Listener


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No key, endpoint or proxy of this machine may reach a setting or a CLI."""
    for name in [name for name in os.environ if name != "PATH" and not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "operator"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
async def served():
    """One server for all tests, because stopping one takes a fifth of a second."""
    current = {}

    async def app(scope, receive, send):
        await current["model"].app(scope, receive, send)

    async with serve(app) as url:
        yield url, current


@pytest.fixture(params=["claude", "codex"])
def harness(request):
    return request.param


@pytest.fixture
def bench(harness, served, tmp_path):
    url, current = served
    current["model"] = ModelService(in_order(Say("Done.")), key="canary-model-key")
    (tmp_path / "workspace").mkdir()
    return Bench(harness, current["model"], url, tmp_path)


@pytest.fixture
async def listener():
    async with Listener() as listening:
        yield listening
