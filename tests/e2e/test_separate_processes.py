"""`ozflow gateway` and `ozflow worker` against one cluster, with names of the operator's choosing."""

from contextlib import AsyncExitStack

from cli.demo.deployment import Deployment, Process
from standins.stack import Standins
from tests.e2e.scene import QUICK, Scene

CHOSEN = {
    "OZFLOW_TASK_QUEUE": "separate",
    "OZFLOW_HANDLE": "@widget-bot",
    "OZFLOW_LABEL_REVIEW": "bot: review",
    "OZFLOW_LABEL_NEEDS_INFO": "awaiting reporter",
    "WARP_AGENT_MODEL": "a-chosen-model",
    "WARP_SESSION_SHARING_PUBLIC_ACCESS": "viewer",
}


async def test_a_gateway_without_keys_stores_work_for_a_later_worker(deployment, tmp_path):
    async with AsyncExitStack() as stack:
        standins = await stack.enter_async_context(Standins.start(tmp_path))
        cluster = {"TEMPORAL_ADDRESS": f"127.0.0.1:{deployment.settings['OZFLOW_TEMPORAL_PORT']}"}
        settings = standins.env | QUICK | CHOSEN | cluster
        keyless = {
            name: value for name, value in settings.items() if not name.startswith(("WARP_", "OZ_GITHUB_APP"))
        }
        gateway = await Process.start("gateway", keyless | {"GH_APP_SLUG": "ozflow-standin"}, tmp_path)
        stack.push_async_callback(gateway.stop)
        await gateway.answers(f"{standins.gateway_url}/readyz")

        scene = await Scene.create(Deployment(standins, tmp_path, settings, gateway, deployment.temporal))
        with scene.unheard():
            issue, pull = await scene.issue("It crashes", "Help."), await scene.pull()
        await scene.maintainer.comment(issue, "@oz-agent triage this")
        await scene.maintainer.comment(issue, "@widget-bot triage this")
        await scene.maintainer.label(pull, "oz-review", "bot: review")
        await scene.github.webhooks.settled()
        answered = [each.answer["workflow"] for each in scene.github.webhooks.log if each.answer]
        assert answered == [None, "triage-new-issues", None, "review-pull-request"]
        assert scene.calls == []

        del settings["OZ_GITHUB_WEBHOOK_SECRET"]
        worker = await Process.start("worker", settings, tmp_path)
        stack.push_async_callback(worker.stop)
        await scene.until_said(pull, "Read the review")
        await scene.until_said(issue, "please tell us")
        assert "awaiting reporter" in await scene.outsider.labels(issue)

        scene.script(ends_in="FAILED")
        await scene.outsider.comment(issue, "It happens on an empty order.")
        await scene.until_said(issue, "To try again, comment `@widget-bot triage this`")
        config = scene.runs[0].body["config"]
        assert config["model_id"] == "a-chosen-model"
        assert config["session_sharing"] == {"public_access": "VIEWER"}

        assert (await gateway.stop(), await worker.stop()) == (0, 0)
