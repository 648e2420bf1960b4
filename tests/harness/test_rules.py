"""The harness's decisions, which need no CLI."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from jsonschema import Draft7Validator, validate
from pydantic import BaseModel, Field

from domain.agents import AgentConfig
from domain.hosts import may_connect, may_look_up, parse_rule
from harness.budgets import allowance, reminders
from harness.host import host_from
from harness.relay.dialects import DIALECTS, objection
from harness.relay.meter import tokens_of
from harness.sandbox.mounts import lay_out
from harness.schemas import faults, for_claude, for_codex, without_filler
from harness.turn import HarnessError
from settings.harness import HarnessSettings
from settings.loading import StartupError, load
from settings.models import ServeSettings
from standins.model.strict import check_strict, with_nulls


@pytest.mark.parametrize(
    ("rule", "host", "port", "allowed"),
    [
        ("packages.example.com", "Packages.Example.com.", 443, True),
        ("packages.example.com", "packages.example.com", 22, False),
        ("packages.example.com:8443", "packages.example.com", 443, False),
        ("example.com", "packages.example.com", 443, False),
        ("*.example.com", "a.b.example.com", 80, True),
        ("*.example.com", "notexample.com", 80, False),
        ("*.example.com", "example.org\0.example.com", 80, False),
        ("*", "example.org", 443, True),
        ("[::1]:80", "::1", 80, True),
    ],
)
def test_which_hosts_are_allowed(rule, host, port, allowed):
    assert may_look_up([parse_rule(rule)], host, port) is allowed


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_a_private_address_must_itself_be_listed(address):
    assert not may_connect([parse_rule("*")], address, 443)
    listed = parse_rule(f"[{address}]" if ":" in address else address)
    assert (may_connect([listed], address, 443), may_connect([listed], address, 7233)) == (True, False)


def test_a_public_address_needs_no_entry_of_its_own():
    assert may_connect([], "93.184.216.34", 443)


@pytest.mark.parametrize(
    "extra",
    [
        {"mcp_servers": [{"url": "https://example.com"}]},
        {"previous_response_id": "resp_1"},
        {"service_tier": "priority"},
        {"type": "tool_use", "tools": [{"type": "web_fetch_20250910"}]},
        {
            "input": [
                {"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}
            ]
        },
        {"input": [{"content": [{"type": "input_image", "image_url": "https://example.com/a.png"}]}]},
        {"messages": [{"content": [{"type": "document", "source": {"type": "url", "url": "x"}}]}]},
        {"messages": [{"content": [{"type": "document", "source": {"type": "file", "file_id": "f"}}]}]},
    ],
)
def test_the_vendor_fetches_and_runs_nothing_for_the_sandbox(extra):
    assert objection({"model": "m", **extra}, "m")


def test_a_tools_own_arguments_may_hold_any_word():
    call = {"type": "tool_use", "input": {"type": "url", "file_id": "1", "tools": ["hammer"]}}
    assert objection({"model": "m", "store": False, "messages": [{"content": [call]}]}, "m") is None


def test_a_reply_without_usage_is_not_free():
    cut_short = b"data: " + json.dumps({"type": "response.output_text.delta", "delta": "x" * 400}).encode()
    assert tokens_of(DIALECTS["codex"], b"x" * 4000, cut_short).billed == 1100


@pytest.mark.parametrize(
    ("model", "usd", "tokens"),
    [("gpt-5.6", 45, 1_000_000), ("minimax-m3", 1.2, 1_000_000), ("gpt-5.6", 1e-9, 1), ("mine", 1, 500_000)],
)
def test_dollars_become_rollout_tokens(model, usd, tokens):
    config = AgentConfig(harness="codex", model=model, max_budget_usd=usd)
    assert allowance(config, {"mine": 2}).tokens == tokens


def test_one_reminder_comes_at_a_tenth():
    assert [reminders(tokens) for tokens in (1, 2, 1000)] == [[], [1], [100]]


def test_a_secret_is_masked_under_each_name_that_shows_it():
    readable = {Path("/lib"): Path("/usr/lib"), Path("/usr"): Path("/usr")}
    mounts = lay_out(readable, [Path("/state/work")], [Path("/usr/lib/key"), Path("/state")])
    assert [str(mount.path) for mount in mounts if mount.access == "hide"] == ["/lib/key", "/usr/lib/key"]


class Move(BaseModel):
    kind: Literal["move"]
    steps: int = 1


class Stop(BaseModel):
    kind: Literal["stop"]
    steps: int | None = 0


class Plan(BaseModel):
    title: str = Field(pattern=r"(?i)^[a-z]+$", max_length=9)
    default: date = date(2026, 1, 1)
    first: Move = Field(description="A reference with a sibling.")
    actions: list[Annotated[Move | Stop, Field(discriminator="kind")]] = []
    span: tuple[int, int] = (0, 0)
    tags: set[str] = set()
    then: "Plan | None" = None


def test_a_pydantic_schema_suits_both_vendors_and_the_result_suits_pydantic():
    schema = Plan.model_json_schema()
    given = {
        "title": "Go",
        "first": {"kind": "move"},
        "actions": [{"kind": "stop", "steps": None}, {"kind": "move"}],
    }
    given["then"] = {"title": "on", "first": {"kind": "move", "steps": 2}, "span": [1, 2]}
    Draft7Validator(for_claude(schema)).validate(given)
    check_strict(strict := for_codex(schema))
    validate(written := with_nulls(given, strict), strict)

    result = without_filler(written, schema)
    assert Plan.model_validate(result) == Plan.model_validate(given)
    assert faults(result, schema) == []
    assert "$.title" in faults(result | {"title": "1"}, schema)[0]


@pytest.mark.parametrize("kind", [dict[str, int], Any])
def test_what_strict_mode_cannot_express_is_an_error(kind):
    class Loose(BaseModel):
        value: kind

    with pytest.raises(HarnessError, match="named fields"):
        for_codex(Loose.model_json_schema())


def test_settings_become_a_host_and_mix_into_a_workers(monkeypatch):
    monkeypatch.setenv("OZFLOW_SANDBOX_ALLOWED_HOSTS", "a.example.com, *.example.org:8443")
    monkeypatch.setenv("OZFLOW_MODEL_PRICES", "acme/model=1.5 other=2")
    monkeypatch.setenv("OZFLOW_SANDBOX_ENV", "CI=1 FLAGS='-a -b'")
    monkeypatch.setenv("OZ_GITHUB_APP_PRIVATE_KEY", "-----BEGIN" + "A" * 5000)
    host = host_from(load(HarnessSettings))
    assert (host.sandbox.enabled, len(host.sandbox.allowed_hosts), host.endpoints) == (True, 2, {})
    assert (host.prices, host.sandbox.environment) == (
        {"acme/model": 1.5, "other": 2},
        {"CI": "1", "FLAGS": "-a -b"},
    )

    class Mixed(ServeSettings, HarnessSettings):
        pass

    assert {"ozflow_sandbox", "warp_api_key"} <= set(Mixed.model_fields)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OZFLOW_SANDBOX", "maybe"),
        ("OZFLOW_SANDBOX_ALLOWED_HOSTS", "https://example.com/"),
        ("OZFLOW_MODEL_PRICES", "model=0"),
        ("OZFLOW_MODEL_PRICES", "model"),
        ("OPENAI_API_KEY", "two words"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(StartupError, match=name):
        load(HarnessSettings)
