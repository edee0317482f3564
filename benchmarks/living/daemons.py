"""Apache and MariaDB, each with its own configuration and data in a folder of ours."""

import os
import socket
import subprocess
import time
from pathlib import Path

from benchmarks.servers import free_port, wait_for

# Neither server will work as root. One account for both, and for PHP, keeps files writable by all.
ACCOUNT = {"user": "www-data", "group": "www-data", "extra_groups": []} if os.getuid() == 0 else {}

_MODULES = Path("/usr/lib/apache2/modules")
_APACHE = """
ServerRoot {work}
DefaultRuntimeDir {work}
PidFile {work}/apache.pid
ErrorLog {work}/errors
CustomLog {work}/access "%>s %r"
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
{modules}
# More workers would only fight over the cores and SQLite's lock. An idle connection holds one.
MaxRequestWorkers 4
KeepAlive Off
TypesConfig /etc/mime.types
AddOutputFilterByType DEFLATE text/html text/plain text/xml application/xml application/rss+xml
DocumentRoot {root}
DirectoryIndex index.php
<FilesMatch "\\.php$">
    SetHandler application/x-httpd-php
</FilesMatch>
RewriteEngine On
RewriteCond {work}/maintenance-200 -f
RewriteRule ^ {work}/notice.php [L]
{extra}
"""
# In PHP, as a plugin's page is: a static file would get validators from Apache.
_NOTICE = """<!doctype html><html lang="en"><meta charset="utf-8">
<title>Scheduled maintenance</title><h1>We will be back soon</h1>
<p>Sorry for the inconvenience. We are doing some work on the site, and will be online again
shortly. Thank you for your patience.</p></html>"""


def require(packages: list[str]) -> None:
    def installed(package: str) -> bool:
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        try:
            return subprocess.run(query, capture_output=True).stdout == b"installed"
        except FileNotFoundError:
            return False

    if missing := [package for package in dict.fromkeys(packages) if not installed(package)]:
        raise SystemExit(
            f"Debian packages are missing: apt install --no-install-recommends {' '.join(missing)}"
        )


def run(*command: object, text: str = "", **environment: str) -> None:
    """Run a set-up command under the servers' account, with `text` as its input."""
    done = subprocess.run(
        list(map(str, command)),
        input=text,
        capture_output=True,
        encoding="utf-8",
        cwd="/",
        env={"PATH": os.defpath, **environment},
        **ACCOUNT,
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")


class Daemon:
    process: subprocess.Popen | None = None

    def launch(self, *command: object) -> None:
        # A session of its own, because Apache signals its whole process group when it stops.
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
            **ACCOUNT,
        )

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None


class Apache(Daemon):
    def __init__(self, work: Path) -> None:
        self.work, self.port = work, free_port()

    def start(self, root: Path, extra: str) -> None:
        names = ["mpm_prefork", "authz_core", "dir", "env", "mime", "filter", "deflate", "rewrite"]
        modules = [f"LoadModule {name}_module {_MODULES}/mod_{name}.so" for name in names]
        modules.append(f"LoadModule php_module {max(_MODULES.glob('libphp*.so'))}")
        config = _APACHE.format(
            work=self.work, port=self.port, modules="\n".join(modules), root=root, extra=extra
        )
        (self.work / "apache.conf").write_text(config)
        (self.work / "notice.php").write_text(_NOTICE)
        self.launch("/usr/sbin/apache2", "-f", self.work / "apache.conf", "-DFOREGROUND")
        wait_for(self.port)

    def requests(self) -> list[tuple[int, str]]:
        """The status and path of every request so far."""
        rows = map(str.split, (self.work / "access").read_text().splitlines())
        return [(int(row[0]), row[2]) for row in rows if row[1] == "GET"]


class MariaDB(Daemon):
    def __init__(self, work: Path) -> None:
        self.data, self.socket = work / "mariadb", work / "mariadb.sock"

    def start(self) -> None:
        if self.process:
            return
        # With no grant tables there is nothing to install: the folder's mode guards the socket.
        run("mkdir", "-p", self.data / "wordpress")
        self.launch(
            "/usr/sbin/mariadbd",
            "--no-defaults",
            f"--datadir={self.data}",
            f"--socket={self.socket}",
            f"--log-error={self.data}/errors",
            "--skip-networking",
            "--skip-grant-tables",
            "--table-open-cache=100",  # the default wants more files than many shells allow
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-log-file-size=8M",
        )
        for _ in range(600):
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(self.socket)) == 0:
                    return
            time.sleep(0.05)
        raise SystemExit(f"MariaDB did not start:\n{(self.data / 'errors').read_text()}")
