import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("OZFLOW_CORPORA")
    if not folder:
        pytest.skip("OZFLOW_CORPORA does not name the folder of public test data")
    return Path(folder)
