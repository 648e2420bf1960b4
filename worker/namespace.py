"""Makes a Temporal namespace ready for ozflow."""

import asyncio

import structlog
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.client import Client
from temporalio.common import SearchAttributeIndexedValueType
from temporalio.service import RPCError, RPCStatusCode

from settings.loading import StartupError
from settings.models import Settings
from workflows.client import connect
from workflows.visibility import SEARCH_ATTRIBUTES

_RETRY_SECONDS = 2
_PASSING = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED)

log = structlog.get_logger()


async def ready_client(settings: Settings, address: str, stopping: asyncio.Event) -> Client | None:
    """Waits for a cluster that is not up yet, and stops at one that turns us away."""
    while not stopping.is_set():
        try:
            client = await connect(settings, address)
            await _register_search_attributes(client)
        except RPCError as error:
            if error.status not in _PASSING:
                raise StartupError(
                    f"Temporal at {address} refused us: {error.message}\n"
                    "Check TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS settings."
                ) from None
            log.warning("waiting for Temporal", address=address, cause=error.message)
        except RuntimeError as error:
            log.warning("waiting for Temporal", address=address, cause=str(error)[:300])
        else:
            return client
        await asyncio.sleep(_RETRY_SECONDS)
    return None


async def _register_search_attributes(client: Client) -> None:
    missing = {
        key.name: key.indexed_value_type for key in SEARCH_ATTRIBUTES if not await _knows(client, key.name)
    }
    if not missing:
        return
    types = {name: IndexedValueType.ValueType(kind) for name, kind in missing.items()}
    try:
        await client.operator_service.add_search_attributes(
            AddSearchAttributesRequest(namespace=client.namespace, search_attributes=types)
        )
    except RPCError as error:
        if error.status in _PASSING:
            raise
        if error.status is not RPCStatusCode.ALREADY_EXISTS:
            listed = ", ".join(
                f"{name} ({SearchAttributeIndexedValueType(kind).name.title()})"
                for name, kind in missing.items()
            )
            raise StartupError(
                f"Add these search attributes to the Temporal namespace {client.namespace}: {listed}.\n"
                f"ozflow could not add them itself: {error.message}"
            ) from None


async def _knows(client: Client, name: str) -> bool:
    """Asked by a query, because Temporal Cloud does not offer the operator service."""
    try:
        await client.count_workflows(f"`{name}` IS NOT NULL AND WorkflowId = 'ozflow'")
    except RPCError as error:
        if error.status is not RPCStatusCode.INVALID_ARGUMENT:
            raise
        return False
    return True
