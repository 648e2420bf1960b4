import pytest

from standins.github.service import GitHubService
from tests.activities.git.desk import Desk


@pytest.fixture(scope="module")
async def github(tmp_path_factory):
    async with GitHubService.start(tmp_path_factory.mktemp("github")) as service:
        yield service


@pytest.fixture(scope="module")
async def app(github):
    app = Desk.app_for(github)
    yield app
    await app.aclose()


@pytest.fixture
def new_desk(github, app, tmp_path):
    return lambda files=None, **options: Desk.create(github, app, tmp_path, files, **options)


@pytest.fixture
async def desk(new_desk):
    return await new_desk()
