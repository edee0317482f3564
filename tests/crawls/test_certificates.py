"""A server whose certificate comes from an intermediate, which it does not send."""

import os
import shutil
import ssl
import subprocess

import pytest

from sitevec.crawler.download.trust import use_system_roots

from support.server import page

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    for name, more in {
        "root": "",
        "middle": "-CA root.pem -CAkey root.key",
        "leaf": "-CA middle.pem -CAkey middle.key -addext subjectAltName=IP:127.0.0.1",
    }.items():
        command = f"{request} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    (folder / "roots").mkdir()
    shutil.copy(folder / "root.pem", folder / "roots")
    subprocess.run(["openssl", "rehash", folder / "roots"], check=True)
    return folder


@pytest.fixture
def crawl(chain, serve, new_sitevec):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain / "leaf.pem", chain / "leaf.key")

    def run(folder, file, status, address="127.0.0.1"):
        site, sitevec = serve({"/": page("Home")}, address=address, tls=context), new_sitevec()
        sitevec.environment |= {
            "SSL_CERT_DIR": str(chain / folder),
            "SSL_CERT_FILE": str(chain / file),
        }
        return sitevec.crawl(site.url(), status=status).stderr

    return run


def test_the_way_out_of_a_missing_intermediate_is_named_and_works(crawl):
    assert "intermediate or root certificate in SSL_CERT_FILE" in crawl("roots", "none", status=1)
    assert "1 page" in crawl("roots", "middle.pem", status=0)


def test_a_system_without_roots_is_told_so(crawl):
    assert "install ca-certificates" in crawl("none", "none", status=1)


def test_a_certificate_for_another_host_is_told_apart(crawl):
    assert "for another host" in crawl("roots", "middle.pem", status=1, address="127.0.0.2")


@pytest.mark.parametrize(("in_file", "is_kept"), [("AAAA", False), ("AAAA BBBB", True)])
def test_a_bundle_is_read_only_if_it_adds_a_root(tmp_path, monkeypatch, in_file, is_kept):
    pem = "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n"
    (tmp_path / "5ad8a5d6.0").write_text(pem.format("AAAA"))
    (tmp_path / "bundle.crt").write_text("".join(map(pem.format, in_file.split())))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bundle.crt"))
    use_system_roots()
    assert ("SSL_CERT_FILE" in os.environ) is is_kept
