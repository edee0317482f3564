"""An endless web on 1,000 loopback hosts, with a long-tailed vocabulary.

A page has 300 words from a Zipf distribution, its host's menu and footer, and ten links, of which
three lead to other hosts.

python -m benchmarks.generated_web PORT
"""

import asyncio
import resource
import sys

import numpy as np

HOSTS = [f"127.0.{1 + number // 250}.{1 + number % 250}" for number in range(1000)]
PAGES_A_HOST = 2000
_LETTERS = str.maketrans("0123456789", "aeioubdgkm")


def words(random: np.random.Generator, count: int) -> str:
    ranks = random.zipf(1.3, count) % 10**9 + 100
    return " ".join(map(str, ranks.tolist())).translate(_LETTERS)


def page(host: int, number: int, port: int) -> str:
    random = np.random.default_rng([host, number])
    hosts = [host] * 7 + random.integers(len(HOSTS), size=3).tolist()
    links = "".join(
        f'<li><a href="http://{HOSTS[other]}:{port}/{target}">read on</a></li>'
        for other, target in zip(hosts, random.integers(PAGES_A_HOST, size=10), strict=True)
    )
    menu = "".join(f'<li><a href="/{item}">section</a></li>' for item in range(8))
    title, text = words(random, 5), "".join(f"<p>{words(random, 60)}.</p>" for _ in range(5))
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>'
        f'<link rel="stylesheet" href="/site.css"></head><body><nav><ul>{menu}</ul></nav>'
        f"<main><h1>{title}</h1>{text}</main><aside><ul>{links}</ul></aside>"
        f"<footer>Published by {str(host).translate(_LETTERS)}</footer></body></html>"
    )


class Connection(asyncio.Protocol):
    """The least HTTP that will do, to leave the processor to the crawler."""

    def connection_made(self, transport):
        self.transport = transport
        address, self.port = transport.get_extra_info("sockname")
        self.host = HOSTS.index(address)

    def data_received(self, data):
        name = data.split(b" ", 2)[1][1:]
        body = page(self.host, int(name), self.port).encode() if name.isdigit() else b""
        head = b"HTTP/1.1 %b\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
        self.transport.write(head % (b"200 OK" if body else b"404 Not Found", len(body)) + body)


async def serve(port: int) -> None:
    server = await asyncio.get_running_loop().create_server(Connection, HOSTS, port)
    await server.serve_forever()


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(serve(int(sys.argv[1])))
