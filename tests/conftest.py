import os
import shutil
import ssl
import subprocess

import pytest

from support.cli import Sitevec
from support.postgres import Cluster, find_programs
from support.server import Site


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if programs is None:
        pytest.skip("PostgreSQL's server programs (initdb, pg_ctl) are not installed")
    cluster = Cluster(programs)
    yield cluster
    cluster.close()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """The location of a store that does not exist yet, once of each kind."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path / "sitevec.db")


@pytest.fixture
def serve():
    """Starts servers: `serve({"/": html})`."""
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, with a self-signed certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    pem = tmp_path_factory.mktemp("tls") / "self-signed.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context


@pytest.fixture
def new_sitevec(tmp_path):
    """Makes command lines, each in a folder and with a store of its own."""
    made = []

    def make(store=None):
        folder = tmp_path / f"user{len(made)}"
        folder.mkdir()
        made.append(Sitevec(folder, store))
        return made[-1]

    yield make
    for sitevec in made:
        sitevec.close()


@pytest.fixture
def sitevec(new_sitevec):
    return new_sitevec()


@pytest.fixture
def sitevec_on_each_store(new_sitevec, store):
    return new_sitevec(store)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is meant to be installed, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("SITEVEC_TESTS_SKIP_NOTHING"):
        report.outcome = "failed"
    return report
