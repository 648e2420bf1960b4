"""Reading the settings, and what an operator is told about bad ones."""

import re
from datetime import timedelta

import pytest

from settings.loading import StartupError, load
from settings.models import ClusterGatewaySettings, ClusterWorkerSettings, ServeSettings
from worker.service import Setup


def complaint(model=ServeSettings):
    with pytest.raises(StartupError) as refusal:
        load(model)
    return str(refusal.value)


def named(message):
    return set(re.findall(r"^  ([A-Z_]+)", message, re.MULTILINE))


def test_each_command_names_all_that_it_lacks_at_once(required):
    secret, address = {"OZ_GITHUB_WEBHOOK_SECRET"}, {"TEMPORAL_ADDRESS"}

    assert named(complaint(ServeSettings)) == set(required)
    assert named(complaint(ClusterWorkerSettings)) == set(required) - secret | address
    assert named(complaint(ClusterGatewaySettings)) == secret | address | {"GH_APP_SLUG"}


def test_bad_and_missing_settings_share_one_message_that_shows_no_value(environment):
    bad = [
        "OZ_GITHUB_APP_ID",
        "OZ_GITHUB_APP_PRIVATE_KEY",
        "GITHUB_API_BASE_URL",
        "GH_APP_SLUG",
        "OZFLOW_HANDLE",
        "OZFLOW_PORT",
        "OZFLOW_LOG_FORMAT",
        "OZ_IN_FLIGHT_MAX_AGE_SECONDS",
        "TEMPORAL_ADDRESS",
        "TEMPORAL_TLS",
        "TEMPORAL_TLS_CLIENT_CERT_PATH",
        "WARP_SESSION_SHARING_PUBLIC_ACCESS",
    ]
    environment(dict.fromkeys(bad, "a misplaced secret") | {"WARP_API_KEY": "  "})
    message = complaint()

    missing = {
        "OZ_GITHUB_WEBHOOK_SECRET",
        "WARP_API_KEY",
        "WARP_ENVIRONMENT_ID",
        "TEMPORAL_TLS_CLIENT_KEY_PATH",
    }
    assert named(message) == {*bad, *missing}
    assert "misplaced" not in message.lower()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OZ_GITHUB_APP_PRIVATE_KEY", "absent.pem"),
        ("OZ_GITHUB_APP_PRIVATE_KEY", "-----BEGIN RSA PRIVATE KEY-----"),
        ("OZ_GITHUB_APP_PRIVATE_KEY", "~app.pem"),
        ("OZFLOW_STATE_DIR", "~ozflow-state"),
        ("TEMPORAL_ADDRESS", "http://127.0.0.1:7233"),
    ],
)
def test_a_slip_in_one_setting_is_named(environment, required, name, value):
    environment(required | {name: value})

    assert named(complaint()) == {name}


@pytest.mark.parametrize("form", ["text", "one line", "path", "path of a file from Windows"])
def test_the_private_key_is_taken_in_every_usual_form(environment, required, pem, tmp_path, form):
    (tmp_path / "app.pem").write_text(pem)
    (tmp_path / "windows.pem").write_text(pem, encoding="utf-8-sig", newline="\r\n")
    forms = {
        "text": pem,
        "one line": pem.replace("\n", "\\n"),
        "path": "app.pem",
        "path of a file from Windows": "~/windows.pem",
    }
    environment(required | {"OZ_GITHUB_APP_PRIVATE_KEY": forms[form], "HOME": str(tmp_path)})

    assert load(ServeSettings).oz_github_app_private_key.get_secret_value().strip() == pem.strip()


def test_a_dotenv_file_from_windows_is_read_and_the_environment_wins(environment, required, tmp_path):
    text = "".join(f'{name}="{value}"\n' for name, value in required.items()) + "OZFLOW_PORT=\nOTHER=1\n"
    (tmp_path / ".env").write_text(text, encoding="utf-8-sig", newline="\r\n")
    environment({"OZ_GITHUB_APP_ID": "456"})
    settings = load(ServeSettings)

    assert settings.oz_github_webhook_secret.get_secret_value() == "a webhook secret"
    assert (settings.oz_github_app_id, settings.ozflow_port) == ("456", 8000)
    assert "a webhook secret" not in repr(settings)


def test_a_dotenv_file_in_utf_16_is_explained(tmp_path):
    (tmp_path / ".env").write_text("OZFLOW_PORT=1\n", encoding="utf-16")

    assert "Save it as UTF-8" in complaint()


@pytest.mark.parametrize(
    ("limits", "deadline"),
    [
        ({}, timedelta(hours=2)),
        ({"OZ_IN_FLIGHT_MAX_AGE_SECONDS": "90"}, timedelta(seconds=90)),
        ({"OZ_IN_FLIGHT_MAX_AGE_SECONDS": "604800", "OZ_IN_FLIGHT_MAX_ATTEMPTS": "360"}, timedelta(hours=6)),
        ({"OZ_IN_FLIGHT_MAX_AGE_SECONDS": "604800"}, timedelta(hours=48)),
    ],
)
def test_the_expiry_settings_of_oz_for_oss_set_the_deadline(environment, required, limits, deadline):
    environment(required | limits)

    assert Setup.of(load(ServeSettings)).policy.job("implement").timeout_seconds == deadline.total_seconds()


@pytest.mark.parametrize(("word", "access"), [("", None), ("off", None), ("0", None), ("Editor", "EDITOR")])
def test_sessions_are_shared_only_when_asked(environment, required, word, access):
    environment(required | {"WARP_SESSION_SHARING_PUBLIC_ACCESS": word})

    assert load(ServeSettings).warp_session_sharing_public_access == access
