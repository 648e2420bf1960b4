"""`.github/issue-triage/config.json`: the labels that triage may create."""

import json
import re
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, StringConstraints, ValidationError, model_validator

from domain.repository.problems import BrokenFileError, invalid, nearest
from domain.text.compose import code_span
from domain.value import Value


def _colour(text: str) -> str:
    digits = text.strip().removeprefix("#")
    if not re.fullmatch("[0-9A-Fa-f]{6}", digits):
        raise ValueError("a colour is six hex digits, such as D73A4A")
    return digits


class LabelStyle(Value):
    color: Annotated[str, AfterValidator(_colour)] | None = None
    description: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_key(cls, data: Any) -> Any:
        """oz-for-oss allows other keys here, so only a near miss is an error."""
        for key in data if isinstance(data, dict) else ():
            if (meant := nearest(key, list(cls.model_fields))) and meant != key:
                raise ValueError(f"write `{meant}`, not {code_span(key)}")
        return data


class Taxonomy(Value):
    labels: dict[
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50)], LabelStyle
    ]


def parse_taxonomy(path: str, text: str) -> Taxonomy:
    try:
        return Taxonomy.model_validate(json.loads(text))
    except json.JSONDecodeError as error:
        raise BrokenFileError(path, error.lineno, f"this is not JSON: {error.msg}.") from error
    except ValidationError as error:
        raise invalid(path, _positions(text), error) from error
    except (ValueError, RecursionError) as error:
        raise BrokenFileError(path, 1, f"this JSON cannot be read: {error}") from error


def _positions(text: str) -> yaml.Node | None:
    """JSON is nearly always YAML too, and YAML's parser keeps line numbers."""
    try:
        root: yaml.Node | None = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return root
