"""The repository that the demo, tests and benchmarks start from."""

import json

SEED_REPOSITORY = "acme/widgets"

TRIAGE_LABELS = {
    "triaged": ("0e8a16", "Has had a first assessment"),
    "bug": ("d73a4a", "Behaves differently from what is documented"),
    "enhancement": ("a2eeef", "Asks for new behaviour"),
    "documentation": ("0075ca", "Concerns the docs"),
    "needs-info": ("d876e3", "Waits for the reporter"),
    "duplicate": ("cfd3d7", "Already tracked elsewhere"),
    "repro:high": ("b60205", "Reproduces reliably"),
    "repro:medium": ("fbca04", "Probably reproduces"),
    "repro:low": ("c2e0c6", "Unlikely to reproduce as described"),
    "repro:unknown": ("ededed", "Too little to judge reproduction"),
}
LIFECYCLE_LABELS = {
    "ready-to-spec": ("1d76db", "A spec may be written"),
    "ready-to-implement": ("5319e7", "Work may start"),
    "plan-approved": ("0e8a16", "The spec is accepted"),
    "oz-review": ("006b75", "Asks for an agent's review"),
    "auto-implement": ("e99695", "Implement without a spec"),
}
SEED_LABELS = TRIAGE_LABELS | LIFECYCLE_LABELS

_TRIAGE_CONFIG = {
    "labels": {name: {"color": color, "description": text} for name, (color, text) in TRIAGE_LABELS.items()}
}

SEED_FILES = {
    "README.md": """\
# widgets

Prices orders of widgets. Run the tests with `python -m unittest discover tests`.
""",
    "VERIFY.md": "Run `python -m unittest discover tests`. Every test must pass.\n",
    "pyproject.toml": """\
[project]
name = "widgets"
version = "1.0.0"
""",
    "widgets/__init__.py": "",
    "widgets/pricing.py": '''\
"""Prices are in cents."""


def total(prices):
    return sum(prices)


def average(prices):
    return total(prices) / len(prices)


def discounted(price, percent):
    return price - price * percent // 100
''',
    "tests/test_pricing.py": """\
import unittest

from widgets.pricing import discounted, total


class PricingTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([100, 250]), 350)

    def test_discount(self):
        self.assertEqual(discounted(200, 10), 180)
""",
    ".github/oz/config.yml": "version: 1\n",
    ".github/issue-triage/config.json": json.dumps(_TRIAGE_CONFIG, indent=2) + "\n",
    ".github/STAKEHOLDERS": "* @maintainer\n/widgets/ @maintainer\n",
    ".github/ISSUE_TEMPLATE/bug_report.md": """\
---
name: Bug report
about: Something does not work as documented
---

## What happened

## What you expected

## Steps to reproduce

## Version
""",
}
