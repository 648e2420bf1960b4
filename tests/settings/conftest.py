import os

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from settings.models import ServeSettings


@pytest.fixture(scope="session")
def pem():
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


@pytest.fixture
def required(pem):
    return {
        "OZ_GITHUB_WEBHOOK_SECRET": "a webhook secret",
        "OZ_GITHUB_APP_ID": "123",
        "OZ_GITHUB_APP_PRIVATE_KEY": pem,
        "WARP_API_KEY": "a Warp key",
        "WARP_ENVIRONMENT_ID": "an-environment",
    }


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Starts in an empty folder, with no setting. Call it to set some."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.lower() in ServeSettings.model_fields:
            monkeypatch.delenv(name)

    def set_all(values):
        for name, value in values.items():
            monkeypatch.setenv(name, value)

    return set_all
