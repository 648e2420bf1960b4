import pytest

from domain.events import Role
from domain.lifecycle.intents import intent

ASKS = {
    Role.TRIAGE: [
        "@oz-agent triage this",
        "@OZ-Agent, could you please re-triage?",
        "@our-app[bot] /triage",
        "@oz-agent what would you implement?",
    ],
    Role.SPEC: [
        "@oz-agent spec this",
        "@oz-agent please write the spec",
        "@oz-agent draft a short product and tech specification",
        "@oz-agent work on the spec",
        "@oz-agent update the specs",
    ],
    Role.IMPLEMENT: [
        "@oz-agent implement the spec",
        "Looks good.\r\n@oz-agent: go ahead and fix this",
        "@oz-agent work on this",
        "@oz-agent open a PR",
    ],
    None: [
        "@oz-agent",
        "@oz-agent do not implement this",
        "@oz-agent specifically, why?",
        "@oz-agent create a PR from the spec",
        "@oz-agent make the change described in the spec",
        "@oz-agent write code following the spec",
        "> @oz-agent implement this\n\n@oz-agent hello",
        "`@oz-agent triage` did nothing, @oz-agent",
        "@oz-agent how about taking this one?",
        "@somebody implement this, cc @oz-agent",
    ],
}


@pytest.mark.parametrize(("body", "role"), [(body, role) for role, bodies in ASKS.items() for body in bodies])
def test_only_a_plain_request_names_a_role(body, role):
    assert intent(body, ("oz-agent", "our-app")) is role
