"""The address guard: a page may lead to public addresses, and to those of its own kind."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from sitevec.features.base.urls import domain_of, without_port

_NAT64 = ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ip_network("::/96")
_INTRANETS = tuple(
    map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"))
)


class AddressKind(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    LOOPBACK = 2
    SPECIAL = 3  # link-local, multicast, reserved and the like


def is_localhost(name: str) -> bool:
    return name.rstrip(".").rpartition(".")[2] == "localhost"


@lru_cache(maxsize=2**14)
def network_of(name: str) -> AddressKind | None:
    """The kind of an address. None for a name that only DNS can tell."""
    name = name.strip("[]").rstrip(".")
    try:
        address = _unwrapped(ip_address(name))
    except ValueError:
        return AddressKind.LOOPBACK if is_localhost(name) else None
    if address.is_loopback:
        return AddressKind.LOOPBACK
    if any(address in intranet for intranet in _INTRANETS):
        return AddressKind.PRIVATE
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    if address.is_global and not (address.is_multicast or address.is_reserved or site_local):
        return AddressKind.PUBLIC
    return AddressKind.SPECIAL


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if address in _NAT64 or address in _IPV4_COMPATIBLE:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_loopback(host: str) -> bool:
    return network_of(without_port(host)) is AddressKind.LOOPBACK


@dataclass(frozen=True)
class AddressGuard:
    seed_hosts: frozenset[str]
    lifted: bool = False

    def allows(self, host: str, addresses: Iterable[str], source: AddressKind) -> bool:
        """Whether a page from the `source` network may lead to a host with these addresses."""
        if self.lifted or host in self.seed_hosts:
            return True
        reachable = {AddressKind.PUBLIC, source} - {AddressKind.SPECIAL}
        return all(network_of(address) in reachable for address in addresses)

    def allows_unresolved(self, host: str) -> bool:
        """Whether a proxy may be given a name that only it can resolve, perhaps to its intranet.

        A seed's host is the user's own choice, with or without `www.`.
        """
        spellings = host, f"www.{host}", host.removeprefix("www.")
        return self.lifted or not self.seed_hosts.isdisjoint(spellings)


def common_network(addresses: Iterable[str]) -> AddressKind:
    """The network of a host. One with addresses of several kinds earns no trust."""
    networks = {network_of(address) for address in addresses}
    return (networks.pop() or AddressKind.PUBLIC) if len(networks) == 1 else AddressKind.PUBLIC


def server_of(host: str, addresses: Collection[str]) -> tuple[str, str] | None:
    """What the hosts of one registered domain at one public address have in common.

    None for a host that is not public. Behind a proxy there may be no addresses.
    """
    if any(network_of(address) is not AddressKind.PUBLIC for address in addresses):
        return None
    return domain_of(host), min(addresses, default="")
