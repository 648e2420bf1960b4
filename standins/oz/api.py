"""The HTTP face of the stand-in."""

import json
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import unquote_plus

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from standins.oz.creation import CreateRequest
from standins.oz.links import LINK_SECONDS, LinkSigner
from standins.oz.listing import ListQuery
from standins.oz.platform import Call, Platform
from standins.oz.problems import ProblemError, invalid_request
from standins.oz.replies import artifact_reply, run_reply
from standins.oz.run import Run
from standins.oz.switches import Fault, HeldReply, Operation


def build_app(platform: Platform) -> FastAPI:
    endpoints = _Endpoints(platform)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.post("/api/v1/agent/runs")(endpoints.create)
    app.get("/api/v1/agent/runs")(endpoints.list_runs)
    app.get("/api/v1/agent/runs/{run_id}")(endpoints.retrieve)
    app.post("/api/v1/agent/runs/{run_id}/cancel")(endpoints.cancel)
    app.get("/api/v1/agent/artifacts/{uid}")(endpoints.artifact)
    app.get("/downloads/{uid}")(endpoints.download)
    app.get("/session/{session_id}")(endpoints.session)

    @app.exception_handler(ProblemError)
    async def answer_problem(request: Request, problem: ProblemError) -> Response:
        return problem.response(request.url.path)

    @app.exception_handler(HTTPException)
    async def answer_unknown_route(request: Request, error: HTTPException) -> Response:
        return ProblemError(error.status_code, error.detail).response(request.url.path)

    return app


class _Endpoints:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._links = LinkSigner(platform.base_url)

    async def create(self, request: Request) -> Response:
        content = await request.body()
        with self._admitted(request, "create") as call:
            creation = CreateRequest.model_validate_json(content)
            async with self._faults(call, [], creation.title, creation.prompt):
                run = self._platform.create_run(json.loads(content), creation)
                call.runs = [run]
                return JSONResponse({"run_id": run.id, "task_id": run.id, "state": run.state})

    async def list_runs(self, request: Request) -> Response:
        by_metadata = any(key.startswith("metadata[") for key in request.query_params)
        with self._admitted(request, "list_by_metadata" if by_metadata else "list") as call:
            query = ListQuery.parse(request.query_params)
            selected = [run for run in self._platform.runs if query.selects(run)]
            async with self._faults(call, selected):
                page, cursor = query.page([run for run in selected if run.listed])
                page_info = (
                    {"has_next_page": True, "next_cursor": cursor} if cursor else {"has_next_page": False}
                )
                runs = [run_reply(run, self._platform.base_url) for run in page]
                return JSONResponse({"runs": runs, "page_info": page_info})

    async def retrieve(self, request: Request, run_id: str) -> Response:
        with self._admitted(request, "retrieve") as call:
            run = self._platform.find_run(run_id)
            async with self._faults(call, [run]):
                return JSONResponse(run_reply(run, self._platform.base_url))

    async def cancel(self, request: Request, run_id: str) -> Response:
        with self._admitted(request, "cancel") as call:
            run = self._platform.find_run(run_id)
            async with self._faults(call, [run]):
                run.cancel()
                return JSONResponse(run.id)

    async def artifact(self, request: Request, uid: str) -> Response:
        with self._admitted(request, "artifact") as call:
            run, artifact = self._platform.find_artifact(uid)
            async with self._faults(call, [run]):
                expired = run.script.first_link_expired and run.links_issued == 0
                run.links_issued += 1
                expires_at = int(time.time()) + (-1 if expired else LINK_SECONDS)
                return JSONResponse(artifact_reply(artifact, self._links.link(uid, expires_at), expires_at))

    async def download(self, request: Request, uid: str) -> Response:
        with self._admitted(request, "download") as call:
            run, artifact = self._platform.find_artifact(uid)
            async with self._faults(call, [run]):
                self._links.verify(uid, request.query_params)
                return Response(artifact.content, media_type=artifact.mime_type)

    async def session(self, session_id: str) -> Response:
        for run in self._platform.runs:
            if run.session_id == session_id:
                return PlainTextResponse(f"A scripted run on the Oz stand-in\n\n{run.title}\n{run.state}\n")
        raise ProblemError(404, f"There is no session {session_id}.")

    @contextmanager
    def _admitted(self, request: Request, operation: Operation) -> Iterator[Call]:
        """Check the credentials, and log the call with the status that it gets."""
        self._platform.calls.append(call := Call(operation, unquote_plus(request.url.query)))
        try:
            self._check_credentials(request, operation)
            yield call
            call.status = 200
        except ValidationError as error:
            call.status = 400
            raise invalid_request(error) from None
        except ProblemError as problem:
            call.status = problem.status
            raise
        finally:
            self._platform.announce_change()

    def _check_credentials(self, request: Request, operation: Operation) -> None:
        key = self._platform.api_key
        if operation != "download":
            if request.headers.get("authorization") != f"Bearer {key}":
                raise ProblemError(401, "The API key is missing or not valid.")
        elif "authorization" in request.headers or any(
            key in text for text in (request.url.query, *request.headers.values())
        ):
            raise ProblemError(400, "A signed link takes no other credentials.")

    @asynccontextmanager
    async def _faults(self, call: Call, runs: list[Run], *texts: str) -> AsyncIterator[None]:
        call.runs = runs
        call.texts = [call.query, *texts, *(text for run in runs for text in (run.title, run.task.prompt))]
        fault = self._platform.take_fault(call.operation, call.texts)
        if not isinstance(fault, Fault) or fault.applied:
            yield
        if isinstance(fault, HeldReply):
            fault.arrived.set()
            await fault.released.wait()
        elif fault is not None:
            raise ProblemError(
                fault.status,
                "The stand-in was told to fail this call.",
                code=fault.code,
                retryable=fault.retryable,
                retry_after=fault.retry_after,
            )
