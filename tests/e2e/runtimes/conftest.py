import pytest

from tests.e2e.runtimes.stage import Director


@pytest.fixture
def stage_for(deployment, monkeypatch):
    director = Director(deployment)
    monkeypatch.setattr(deployment.standins.model, "script", director.step)
    return director.stage_for
