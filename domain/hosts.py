"""Which hosts an agent's commands may reach."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network

_WEB_PORTS = (80, 443)
_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"
_RULE = re.compile(rf"(?:(\*|(?:\*\.)?{_NAME})|\[([0-9a-f:.]+)\])(?::(\d{{1,5}}))?")
_GLOBAL_UNICAST = ip_network("2000::/3")


@dataclass(frozen=True)
class HostRule:
    host: str
    """A name, `*.name` for what lies below it, `*` for any public host, or an address."""
    ports: tuple[int, ...] = _WEB_PORTS


def parse_rule(text: str) -> HostRule:
    match = _RULE.fullmatch(text.lower())
    if not match or not 0 < int(match[3] or 1) < 2**16:
        raise ValueError("must list hosts as name, *.name, address or [IPv6 address], with :port if need be")
    return HostRule(match[1] or str(IPv6Address(match[2])), (int(match[3]),) if match[3] else _WEB_PORTS)


def may_look_up(rules: Iterable[HostRule], host: str, port: int) -> bool:
    """Asked before DNS, because a query can carry data out."""
    name = host.lower().removesuffix(".")
    is_name = re.fullmatch(_NAME, name) is not None
    return any(
        rule.host == name or (is_name and rule.host.startswith("*") and name.endswith(rule.host[1:]))
        for rule in rules
        if port in rule.ports
    )


def may_connect(rules: Iterable[HostRule], address: str, port: int) -> bool:
    """An allowed name may point anywhere, so an address that is not public must itself be listed."""
    parsed = ip_address(address)
    if any(rule.host == str(parsed) and port in rule.ports for rule in rules):
        return True
    if isinstance(parsed, IPv6Address):
        # The other ranges, and 6to4, can stand for a private IPv4 address.
        return parsed in _GLOBAL_UNICAST and parsed.is_global and not parsed.sixtofour
    return parsed.is_global and not parsed.is_multicast
