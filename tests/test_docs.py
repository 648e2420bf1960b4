import re
from pathlib import Path

import pytest

from domain.repository.config import Config, parse_config
from settings.models import RunSettings, ServeSettings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("specs/*.md")]
TEXT = "\n".join(page.read_text() for page in PAGES)


def test_the_docs_name_every_setting_and_no_other():
    settings = {name.upper() for model in (ServeSettings, RunSettings) for name in model.model_fields}
    assert {name for name in settings if not re.search(rf"\b{name}\b", TEXT)} == set()
    assert set(re.findall(r"\bOZFLOW_\w+", TEXT)) - settings == {"OZFLOW_CORPORA"}


def test_the_documented_config_is_the_defaults():
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)[1]
    config, warnings = parse_config("config.yml", example)
    assert (config.model_dump(), warnings) == (Config(version=1).model_dump(), [])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
