"""The guard's decisions. Nothing here sends anything."""

import asyncio
import socket
import sys
import threading
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
import twisted.internet
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import Settings

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.secrets import Credentials
from sitevec.crawler.download.errors import Refused
from sitevec.crawler.download.guard import AddressGuardMiddleware, PinnedResolver
from sitevec.crawler.web.addresses import AddressGuard, AddressKind, common_network
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.urls import absolute, host_of, without_port

GUARD = AddressGuard(frozenset({"intranet.example", "127.0.0.1:8000"}))
PUBLIC = "93.184.216.34"


@pytest.mark.parametrize(
    "host",
    [
        *["127.0.0.1", "127.0.0.1:8001", "localhost", "a.localhost.", "0.0.0.0", "[::1]", "[::]"],
        *["10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "[fd00::1]", "[fec0::1]"],
        *["169.254.1.1", "[fe80::1]", "224.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1"],
        *["[::ffff:127.0.0.1]", "[64:ff9b::10.0.0.1]", "[2002:7f00:1::]", "[::127.0.0.1]"],
    ],
)
def test_a_public_page_cannot_lead_inside(host):
    host = host_of(absolute(f"http://{host}/"))
    assert not GUARD.allows(host, [without_port(host)], AddressKind.PUBLIC)
    assert AddressGuard(frozenset(), lifted=True).allows(
        host, [without_port(host)], AddressKind.PUBLIC
    )


def test_what_is_allowed():
    assert GUARD.allows("a.example", [PUBLIC, "2606:2800:220:1::1"], AddressKind.PUBLIC)
    assert GUARD.allows("intranet.example", ["10.0.0.1"], AddressKind.PUBLIC)
    assert GUARD.allows("127.0.0.2", ["127.0.0.2"], AddressKind.LOOPBACK)
    assert GUARD.allows("wiki.intranet.example", ["10.0.0.2"], AddressKind.PRIVATE)
    assert not GUARD.allows("127.0.0.2", ["127.0.0.2"], AddressKind.PRIVATE)
    assert not GUARD.allows("169.254.1.1", ["169.254.1.1"], AddressKind.LOOPBACK)
    assert not GUARD.allows("169.254.1.1", ["169.254.1.1"], AddressKind.SPECIAL)


def test_a_name_with_mixed_addresses_is_refused_and_earns_no_trust():
    assert not GUARD.allows("a.example", [PUBLIC, "127.0.0.1"], AddressKind.PUBLIC)
    assert common_network([PUBLIC, "127.0.0.1"]) is AddressKind.PUBLIC


class Receiver(list):
    resolutionBegan = resolutionComplete = staticmethod(lambda *ignored: None)

    def addressResolved(self, address):
        self.append((address.host, address.port))


def guard_middleware(**settings):
    crawler = Crawler(Spider, settings)
    crawler.spider = SimpleNamespace(
        job=SimpleNamespace(
            plan=SimpleNamespace(arguments=Arguments()), seeds=["http://intranet.example/"]
        )
    )
    return AddressGuardMiddleware(crawler)


def test_a_proxy_is_given_no_name_that_could_not_be_checked_but_a_seeds(monkeypatch):
    def unknown(*arguments):
        raise socket.gaierror

    def passes(host, **settings):
        request = Request(f"http://{host}/", meta={"proxy": "http://127.0.0.1:9"})
        try:
            asyncio.run(guard_middleware(**settings).process_request(request))
        except Refused:
            return False
        return True

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert passes("intranet.example")
    assert passes("www.intranet.example")
    for host in ("wiki", "hr.intranet.example", "intranet.example:8080", "other.example"):
        assert not passes(host)
        assert passes(host, SITEVEC_ALLOW_PRIVATE=True)


def test_the_addresses_that_were_approved_are_those_connected_to(monkeypatch):
    answers = [PUBLIC, "127.0.0.1"]

    def shifting(*arguments):
        return [(0, 0, 0, "", (answers.pop(0), 0))]

    def connects_to():
        resolver.resolveHostName(found := Receiver(), "a.example", 80)
        return found

    resolver = PinnedResolver(SimpleNamespace(nameResolver=None))
    reactor = SimpleNamespace(nameResolver=resolver)
    monkeypatch.setitem(sys.modules, "twisted.internet.reactor", reactor)
    monkeypatch.setattr(twisted.internet, "reactor", reactor, raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", shifting)
    asyncio.run(guard_middleware().process_request(Request("http://a.example/")))
    assert connects_to() == [(PUBLIC, 80)]
    with pytest.raises(Refused):
        asyncio.run(guard_middleware().process_request(Request("http://a.example/")))
    assert connects_to() == [(PUBLIC, 80)]


def test_slow_lookups_do_not_wait_for_each_other(monkeypatch):
    guard, all_asked = guard_middleware(REACTOR_THREADPOOL_MAXSIZE=40), threading.Barrier(40)
    requests = [Request(f"http://site{n}.example/") for n in range(40)]

    def slow(*arguments):
        all_asked.wait(30)
        return [(0, 0, 0, "", (PUBLIC, 0))]

    async def check_all():
        await asyncio.gather(*map(guard.process_request, requests))

    monkeypatch.setattr(socket, "getaddrinfo", slow)
    asyncio.run(check_all())
    assert {request.meta["server"][1] for request in requests} == {PUBLIC}


def test_a_response_from_an_address_that_was_not_approved_is_not_used():
    guard = guard_middleware()

    def answer_from(address):
        asyncio.run(guard.process_request(request := Request(f"http://{PUBLIC}/")))
        return guard.process_response(
            request, Response(request.url, ip_address=ip_address(address))
        )

    assert answer_from(PUBLIC).status == 200
    with pytest.raises(FetchError, match="address guard"):
        answer_from("10.0.0.1")


def test_a_secret_for_an_https_host_is_not_sent_in_the_clear():
    settings = Settings({"SITEVEC_HEADERS": {"A.example": {"X-Key": "k"}}})
    credentials = Credentials(settings, ["https://a.example/"])
    assert credentials.headers("https://a.example/x") == {"X-Key": "k"}
    assert credentials.headers("http://a.example/x") == {}
    assert credentials.headers("https://sub.a.example/x") == {}
