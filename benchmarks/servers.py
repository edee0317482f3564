"""nginx on loopback, for benchmarks."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_CONFIG = """
daemon off; master_process off; pid {work}/pid; error_log {work}/errors;
events {{ worker_connections 4096; }}
http {{
    types {{ text/html html htm; text/css css; application/xml xml; text/plain txt; }}
    default_type application/octet-stream;
    log_format brief '$msec $status $request_uri';
    access_log {work}/access brief;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    keepalive_requests 100000; log_not_found off;
    {directives}
    {servers}
}}
"""


@dataclass(frozen=True)
class Served:
    urls: list[str]  # one for each folder, ending in a slash
    log: Path

    def requests(self) -> list[tuple[float, int, str]]:
        """The time, status and path of every request so far."""
        rows = (line.split(" ", 2) for line in self.log.read_text().splitlines())
        return [(float(when), int(status), path) for when, status, path in rows]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(port: int, address: str = "127.0.0.1") -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex((address, port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"nothing listens on port {port}")


@contextmanager
def nginx(*folders: Path, port: int | None = None, directives: str = "") -> Iterator[Served]:
    """Serve each folder as a host of its own: 127.0.0.1, 127.0.0.2 and so on."""
    port = port or free_port()
    hosts = [f"127.0.0.{number}:{port}" for number in range(1, len(folders) + 1)]
    servers = "\n".join(
        f'server {{ listen {host}; root "{Path(folder).resolve()}"; }}'
        for host, folder in zip(hosts, folders, strict=True)
    )
    with tempfile.TemporaryDirectory() as work:
        config = Path(work, "nginx.conf")
        config.write_text(_CONFIG.format(work=work, directives=directives, servers=servers))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        server = subprocess.Popen([program, "-c", config, "-e", f"{work}/errors"])
        try:
            wait_for(port)
            yield Served([f"http://{host}/" for host in hosts], Path(work, "access"))
        finally:
            server.terminate()
            server.wait()
