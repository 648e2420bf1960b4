"""One log format for our own events and for those of libraries."""

import logging
import sys

import structlog
from temporalio import activity, workflow


def configure_logs(log_format: str, *, quiet: bool = False) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # Plain tracebacks only: the pretty kind prints local variables, and those hold secrets.
        structlog.processors.format_exc_info,
    ]
    renderer = (
        structlog.processors.JSONRenderer()
        if log_format == "json"
        else structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback
        )
    )
    structlog.configure(
        processors=[*shared, renderer],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING if quiet else logging.INFO),
        cache_logger_on_first_use=True,
    )

    handler = logging.StreamHandler()
    extras = structlog.stdlib.ExtraAdder(["delivery"])
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=[*shared, extras])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    workflow.logger.base_logger.setLevel(logging.WARNING if quiet else logging.INFO)
    workflow.logger.workflow_info_on_message = False
    # The interceptor logs each failure once, without the traceback that an expected error does not need.
    activity.logger.base_logger.setLevel(logging.ERROR)
