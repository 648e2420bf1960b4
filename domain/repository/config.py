"""`.github/oz/config.yml`. oz-for-oss rejects unknown keys in its own sections, so ours are top-level."""

from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, Field, ValidationError

from domain.jobs import JobChoice
from domain.people import login_key
from domain.repository.problems import BrokenFileError, Problem, invalid, nearest
from domain.text.compose import code_span
from domain.value import Sparse


class Section(Sparse):
    pass


def _without_at_sign(handle: str) -> str:
    if handle.startswith("@"):
        raise ValueError("write the handle without its leading at sign")
    return handle


class SelfImprovementConfig(Section):
    reviewers: list[Annotated[str, AfterValidator(_without_at_sign)]] | None = None
    base_branch: str = "auto"


class TriageConfig(Section):
    prior_triage_labels: list[str] = Field(default=["triaged"])
    bot_author_allowlist: list[Annotated[str, AfterValidator(login_key)]] = Field(default=[])


class ReviewConfig(Section):
    blocking: bool = False
    failing_check: bool = False
    request_reviewer: bool = True
    require_ready_issue: bool = False
    daily_limit: int = Field(default=5, ge=1, le=100)


class VerifyConfig(Section):
    failing_check: bool = False


class CommitsConfig(Section):
    sign_off: bool = False


class JobConfig(Section, JobChoice):
    pass


class JobsConfig(Section):
    triage: JobConfig = JobConfig()
    spec: JobConfig = JobConfig()
    implement: JobConfig = JobConfig()
    review: JobConfig = JobConfig()
    respond: JobConfig = JobConfig()
    verify: JobConfig = JobConfig()


class Config(Section):
    version: Literal[1]
    self_improvement: SelfImprovementConfig = SelfImprovementConfig()
    triage: TriageConfig = TriageConfig()
    review: ReviewConfig = ReviewConfig()
    verify: VerifyConfig = VerifyConfig()
    commits: CommitsConfig = CommitsConfig()
    jobs: JobsConfig = JobsConfig()


# What oz-for-oss applies to a repository without a file of its own.
DEFAULT_CONFIG = Config(
    version=1, triage=TriageConfig(bot_author_allowlist=["warp-dev-github-integration[bot]", "oz-for-x[bot]"])
)


def parse_config(path: str, text: str) -> tuple[Config, list[Problem]]:
    """The config, and the keys that were passed over although they look like ours."""
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        data = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        started = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise BrokenFileError(path, mark.line + 1 if mark else 1, f"{error.problem}{started}.") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BrokenFileError(path, line, "YAML does not allow a control character.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BrokenFileError(path, 1, f"this is not YAML: {error}") from error
    warnings = _check_keys(path, root, Config)
    try:
        return Config.model_validate({} if data is None else data), warnings
    except ValidationError as error:
        raise invalid(path, root, error) from error


def _check_keys(path: str, node: yaml.Node | None, model: type[Section]) -> list[Problem]:
    warnings, seen = [], set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = str(key.value), key.start_mark.line + 1
        if name in seen:
            raise BrokenFileError(path, line, f"{code_span(name)} appears twice.")
        seen.add(name)
        if known := model.model_fields.get(name):
            if isinstance(known.default, Section):
                _check_keys(path, value, type(known.default))
            continue
        meant = nearest(name, list(model.model_fields))
        message = f"{code_span(name)} is not a known key." + (f" Did you mean `{meant}`?" if meant else "")
        if model is not Config and name != "<<":
            raise BrokenFileError(path, line, message)
        # Other tools may keep their own top-level keys here.
        if meant:
            warnings.append(Problem(path, line, message))
    return warnings
