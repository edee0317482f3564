import json

from sitevec.features import extract

from support.pdfs import PROSE, SCAN, lines, paper, pdf
from support.server import Reply, page


def served(body, kind="application/pdf"):
    tag = f'"{hash(body)}"'
    return lambda hit: (
        Reply(status=304)
        if hit.headers["If-None-Match"] == tag
        else Reply(body, headers={"Content-Type": kind, "ETag": tag})
    )


def test_a_pdf_is_a_page_for_every_command(serve, sitevec):
    xmp = "/Metadata(<rdf:RDF xmlns:rdf='urn:rdf'></rdf:RDF>)"  # begins as a feed does
    padded = paper("/deep", info=xmp) + b" " * 4000  # long enough to be judged while it downloads
    routes = {"/a.pdf": served(padded), "/get": served(pdf(lines(PROSE)), "binary/octet-stream")}
    site = serve(routes | {"/": page("Home", *routes), "/deep": page("Deep")})
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/"]

    # With a delay, a URL that ends in .pdf is otherwise not even asked for.
    sitevec.crawl(site.url(), pdf="true", settings={"DOWNLOAD_DELAY": 0.01})
    assert sitevec.paths() == ["/", "/a.pdf", "/deep", "/get"]
    url, expected = site.url("/a.pdf"), extract(padded, site.url("/a.pdf"))
    record = {"title": "On Otters", "groups": expected.groups, "markdown": expected.markdown}
    sitevec.run("reextract")
    assert sitevec.json("pages", "--match", "pdf", "--fields", ",".join(record)) == [record]
    assert sitevec.json("explain", url)[0]["text"] == expected.text
    sitevec.run("export", "out", "--strip-templates")

    sitevec.crawl(site.url(), "-o", "again.jsonl", pdf="true", topic="otters")
    assert "/a.pdf" in site.paths(304)
    items = map(json.loads, (sitevec.folder / "again.jsonl").read_text().splitlines())
    relevance = {item["url"]: item["relevance"] for item in items}
    assert relevance[url] > relevance[site.url("/deep")]
    assert sitevec.json("changes") == []

    site.routes["/a.pdf"] = served(paper(link="/deep", last="See the new chart"))
    sitevec.crawl(site.url(), pdf="true")
    (change,) = sitevec.json("changes")
    assert change["url"] == url
    assert {"before": "See the map", "after": "See the new chart"} in change["diff"]


def test_each_unreadable_pdf_is_recorded_with_its_cause(serve, sitevec):
    files = {
        "scanned": pdf(SCAN),
        "encrypted": paper(encrypted=True),
        "damaged": b"no PDF at all",
        "larger": paper() + b" " * 60_000,
    }
    routes = {f"/{cause}": served(body) for cause, body in files.items()}
    site = serve(routes | {"/": page("Home", *routes), "/larger-seed": routes["/larger"]})
    seeds = [site.url(), site.url("/larger-seed")]
    sitevec.crawl(seeds, pdf="true", settings={"DOWNLOAD_MAXSIZE": 50_000})
    failed = {row["url"]: row["cause"].split()[0] for row in sitevec.json("urls", "--failed")}
    assert failed == {site.url(f"/{cause}"): cause for cause in files} | {seeds[1]: "larger"}


def test_a_slow_pdf_meets_the_time_limit(serve, sitevec):
    slow = pdf(*[b"0 0 1 1 re f " * 200_000 + lines(PROSE)] * 40)
    site = serve({"/": page("Home", "/slow"), "/slow": served(slow)})
    sitevec.crawl(site.url(), pdf="true", settings={"SITEVEC_EXTRACTION_TIMEOUT": 2})
    assert sitevec.causes("failed") == {"extraction took longer than 2 s": 1}


def test_pdfs_in_a_folder_and_in_warc(serve, sitevec):
    site = serve({"/a.pdf": served(paper())})
    (source := sitevec.folder / "saved").mkdir()
    (source / "b.pdf").write_bytes(pdf(lines(PROSE)))
    warc = source / "crawl.warc.gz"
    sitevec.crawl(site.url("/a.pdf"), pdf="true", warc=warc, store=sitevec.folder / "other.db")
    assert "-a pdf=true" in sitevec.crawl(None, spider="archive", source=source, status=2).stderr
    sitevec.crawl(None, spider="archive", source=source, pdf="true")
    assert sitevec.paths() == ["/a.pdf", "/b.pdf"]
    assert sitevec.json("explain", source / "b.pdf")[0]["title"] == "b"
