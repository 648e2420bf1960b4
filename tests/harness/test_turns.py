from importlib.util import find_spec

import pytest

from domain.roles.review import ReviewResult
from domain.roles.triage import TriageResult
from harness.relay.dialects import DIALECTS
from harness.turn import Cost, Said, Spent, Started, UsedTool
from standins.model.script import Answer, Say, Shell
from standins.model.service import Fault
from standins.model.wire import Usage
from standins.serving import free_port
from tests.harness.bench import MODELS, REPLY_USD, only_claude, only_codex, processes_in, write

REVIEW = ReviewResult.model_json_schema()


async def test_a_turn_edits_the_workspace_streams_and_leaves_nothing_behind(bench):
    bench.script(Shell("echo made > file.txt"), Say("Made it."))
    outcome = await bench.run("Make a file.", reasoning_effort="low")

    assert (outcome.text, outcome.limit, outcome.failure) == ("Made it.", None, None)
    assert outcome.cost == Cost(pytest.approx(2 * REPLY_USD[bench.harness]), 2000, 0, 200)
    assert {path.name: path.read_text() for path in bench.workspace.iterdir()} == {"file.txt": "made\n"}
    assert [type(event) for event in bench.events if not isinstance(event, Spent)] == [
        Started,
        UsedTool,
        Said,
    ]
    asked = bench.model.conversations[0]
    assert (asked.model, asked.effort, asked.prompts) == (MODELS[bench.harness], "low", ["Make a file."])
    assert list((bench.state_dir / "sessions").iterdir()) == []
    assert processes_in(bench.workspace) == []


async def test_an_agent_reads_its_attachments_and_returns_a_result(bench):
    attached = write(bench.state_dir / "attachments" / "issue.txt", "It crashes.")

    def triage(conversation):
        if not conversation.outputs:
            return Shell(f"cat {attached}")
        return Answer({"summary": conversation.outputs[0].text, "root_cause": {"confidence": "high"}})

    bench.model.script = triage
    outcome = await bench.run(attachments=attached.parent, result_schema=TriageResult.model_json_schema())
    result = TriageResult.model_validate(outcome.result)
    assert (result.summary, result.root_cause.confidence, result.labels) == ("It crashes.", "high", [])


async def test_a_result_that_breaks_a_pattern_is_sent_back_once(bench):
    def review(conversation):
        return Answer(
            {"verdict": "APPROVE", "body": "Fine." if "cannot be used" in conversation.prompt else " "}
        )

    bench.model.script = review
    assert (await bench.run(result_schema=REVIEW)).result == {"verdict": "APPROVE", "body": "Fine."}


async def test_words_in_place_of_a_result_are_a_final_failure(bench):
    outcome = await bench.run(result_schema=REVIEW)
    assert (outcome.result, outcome.failure.transient) == (None, False)
    assert "no JSON object" in outcome.failure.message


@only_claude
async def test_an_agent_that_circles_meets_its_turn_limit(bench):
    bench.script(Shell("true"))
    outcome = await bench.run(max_turns=3)
    assert (outcome.limit, outcome.failure, len(bench.model.exchanges)) == ("turns", None, 3)


async def test_an_agent_that_circles_meets_its_budget(bench):
    bench.script(Shell("true"))
    outcome = await bench.run(max_budget_usd=2.5 * REPLY_USD[bench.harness])
    assert (outcome.limit, outcome.failure) == ("budget", None)
    assert outcome.cost.usd == pytest.approx(3 * REPLY_USD[bench.harness])


async def test_the_operator_can_price_a_model(bench):
    bench.prices = {"house-model": 1.0}
    bench.model.usage = Usage(input=0, output=1000)
    bench.script(Shell("true"))
    outcome = await bench.run(model="house-model", max_budget_usd=0.0025)
    assert (outcome.limit, outcome.cost.usd) == ("budget", pytest.approx(0.003))


@only_claude
async def test_the_cost_follows_claude_codes_own_price(bench):
    bench.model.usage = Usage(input=1000, cached=10_000, output=100)
    outcome = await bench.run(model="claude-3-5-haiku-20241022")
    assert outcome.cost.usd == pytest.approx((1000 * 0.8 + 10_000 * 0.08 + 100 * 4) / 1e6)


@only_codex
async def test_a_model_without_a_price_needs_a_budget_in_tokens(bench):
    refused = await bench.run(model="house-model")
    assert "OZFLOW_MODEL_PRICES=house-model=" in refused.failure.message
    assert bench.model.exchanges == []

    bench.script(Shell("true"))
    outcome = await bench.run(model="house-model", max_budget_usd=None, rollout_budget_tokens=1)
    assert (outcome.limit, outcome.cost) == ("budget", Cost(None, 1000, 0, 100))


async def test_the_timeout_ends_a_turn_whatever_it_is_doing(bench):
    bench.script(Shell("sleep 1000"))
    outcome = await bench.run(timeout_seconds=1)
    assert (outcome.limit, outcome.failure) == ("timeout", None)
    assert processes_in(bench.workspace) == []


@pytest.mark.parametrize(
    ("fault", "transient"),
    [
        (Fault(404, "No such model"), False),
        (Fault(429, "Out of credit", "insufficient_quota"), False),
        (Fault(429, "Slow down"), True),
        (Fault(529, "Overloaded"), True),
    ],
)
async def test_a_failure_names_its_cause_and_whether_it_may_pass(bench, fault, transient):
    bench.model.fail(fault)
    failure = (await bench.run()).failure
    assert failure.message == f"The model's endpoint answered {fault.status}: {fault.message}"
    assert failure.transient is transient


async def test_a_wrong_key_is_final_and_is_not_repeated(bench):
    bench.key = "a-mistaken-key"
    failure = (await bench.run()).failure
    assert (failure.message, failure.transient) == (
        f"The model's endpoint answered 401: Incorrect API key: [redacted] "
        f"Check {DIALECTS[bench.harness].key_setting}.",
        False,
    )


async def test_a_dead_endpoint_and_a_broken_stream_are_transient(bench):
    bench.model.fail(Fault(200))
    assert (await bench.run()).failure.transient
    bench.url = f"http://127.0.0.1:{free_port()}"
    assert (await bench.run()).failure.transient


async def test_a_passing_fault_is_retried_within_the_turn(bench):
    bench.retries = 1
    bench.model.fail(Fault(500), times=1)
    assert (await bench.run()).text == "Done."


async def test_a_missing_extra_is_one_line(bench, monkeypatch):
    monkeypatch.setattr("harness.drivers.loading.find_spec", lambda name: find_spec("no_" + name))
    [line] = (await bench.run()).failure.message.splitlines()
    assert f"EXTRAS={bench.harness}" in line


async def test_a_workspace_may_have_any_name(bench):
    workspace = bench.root / 'it\'s a "wörk" space.d'
    workspace.mkdir()
    [output] = await bench.probe("pwd", workspace=workspace)
    assert output.strip() == str(workspace)
