import pytest

from tests.e2e.lifecycle.project import Project


@pytest.fixture
async def project(deployment):
    return await Project.create(deployment)
