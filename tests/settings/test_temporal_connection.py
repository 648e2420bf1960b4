"""How the settings become a connection to a cluster."""

from unittest.mock import AsyncMock

import pytest
from temporalio.client import Client, TLSConfig

from settings.loading import load
from settings.models import ServeSettings
from workflows.client import connect

MUTUAL = {
    "TEMPORAL_TLS_CLIENT_CERT_PATH": "certificate",
    "TEMPORAL_TLS_CLIENT_KEY_PATH": "key",
    "TEMPORAL_TLS_SERVER_CA_CERT_PATH": "authority",
    "TEMPORAL_TLS_SERVER_NAME": "temporal.example",
}


@pytest.fixture
def options_for(monkeypatch, tmp_path):
    for name in ("certificate", "key", "authority"):
        (tmp_path / name).write_text(f"the {name}")
    monkeypatch.setattr(Client, "connect", connecting := AsyncMock())

    async def options(settings):
        await connect(settings, "temporal.example:7233")
        return [connecting.call_args.kwargs[name] for name in ("namespace", "api_key", "tls")]

    return options


@pytest.mark.parametrize(
    ("given", "key", "tls"),
    [
        ({}, None, False),
        ({"TEMPORAL_TLS": "true"}, None, TLSConfig()),
        ({"TEMPORAL_API_KEY": "a key"}, "a key", TLSConfig()),
        ({"TEMPORAL_API_KEY": "a key", "TEMPORAL_TLS": "false"}, "a key", False),
        (
            MUTUAL,
            None,
            TLSConfig(
                client_cert=b"the certificate",
                client_private_key=b"the key",
                server_root_ca_cert=b"the authority",
                domain="temporal.example",
            ),
        ),
    ],
)
async def test_tls_is_on_once_any_setting_implies_it(environment, required, options_for, given, key, tls):
    environment(required | given | {"TEMPORAL_NAMESPACE": "ours"})

    assert await options_for(load(ServeSettings)) == ["ours", key, tls]


async def test_the_embedded_server_gets_nothing_that_was_meant_for_a_cluster(
    environment, required, options_for
):
    environment(required | MUTUAL | {"TEMPORAL_NAMESPACE": "ours", "TEMPORAL_API_KEY": "a key"})

    assert await options_for(load(ServeSettings).for_embedded_temporal()) == ["default", None, False]
