"""Runs and artifacts in the shapes of the SDK's models."""

from datetime import UTC, datetime
from typing import Any

from standins.oz.run import Artifact, Run

Json = dict[str, Any]

# Invented figures: the scripted agent costs nothing.
USAGE = {
    "inference_cost": 10.0,
    "inference_cost_usd": 0.2,
    "compute_cost": 2.0,
    "compute_cost_usd": 0.04,
    "platform_cost": 0.5,
    "platform_cost_usd": 0.01,
    "total_tokens": 12_000,
}


def run_reply(run: Run, base_url: str) -> Json:
    reply: Json = {
        "run_id": run.id,
        "task_id": run.id,
        "root_run_id": run.id,
        "title": run.title,
        "prompt": run.task.prompt,
        "state": run.state,
        "created_at": _timestamp(run.created_at),
        "updated_at": _timestamp(run.updated_at),
        "source": "API",
        "execution_location": "REMOTE",
        "is_run_type_cancellable": True,
        "is_sandbox_running": run.state == "INPROGRESS",
        "agent_config": run.body.get("config"),
        "metadata": run.metadata or None,
        "artifacts": [_listed_artifact(artifact) for artifact in run.published_artifacts] or None,
    }
    if run.message is not None:
        reply["status_message"] = _present(
            {"message": run.message, "error_code": run.error_code, "retryable": run.retryable}
        )
    if run.ended_at is not None:
        reply["finished_at"] = _timestamp(run.ended_at)
    if run.started_at is not None:
        reply["started_at"] = _timestamp(run.started_at)
        reply["conversation_id"] = run.conversation_id
        reply["session_id"] = run.session_id
        reply["session_link"] = f"{base_url}/session/{run.session_id}"
        if run.ended_at is not None:
            reply["run_time"] = f"PT{run.ended_at - run.started_at:.3f}S"
            reply["request_usage"] = USAGE
    return _present(reply)


def artifact_reply(artifact: Artifact, link: str, expires_at: float) -> Json:
    return {
        "artifact_type": "FILE",
        "artifact_uid": artifact.uid,
        "created_at": _timestamp(artifact.created_at),
        "data": {
            **_file_facts(artifact),
            "content_type": artifact.mime_type,
            "download_url": link,
            "expires_at": _timestamp(expires_at),
        },
    }


def _listed_artifact(artifact: Artifact) -> Json:
    return {
        "artifact_type": "FILE",
        "created_at": _timestamp(artifact.created_at),
        "data": {**_file_facts(artifact), "artifact_uid": artifact.uid, "mime_type": artifact.mime_type},
    }


def _file_facts(artifact: Artifact) -> Json:
    return {
        "filename": artifact.filename,
        "filepath": f"/workspace/{artifact.filename}",
        "size_bytes": len(artifact.content),
    }


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
