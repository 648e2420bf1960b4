"""One real `ozflow serve` and one pair of stand-ins for all tests, with a repository for each."""

import pytest

from cli.demo.deployment import Deployment
from tests.e2e.scene import QUICK, Scene


@pytest.fixture(scope="session")
async def deployment(tmp_path_factory):
    async with Deployment.start(tmp_path_factory.mktemp("ozflow"), QUICK) as running:
        yield running


@pytest.fixture
async def scene(deployment):
    return await Scene.create(deployment)
