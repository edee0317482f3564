"""How many real pages a crawl takes for stand-ins, on a host that also has soft 404s.

python -m benchmarks.stand_ins FOLDER...
"""

import argparse
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.commands import crawl, measure
from benchmarks.saved import saved_pages
from sitevec.crawler.web.stand_ins.marks import StandIn
from sitevec.features import open_store

NOT_FOUND = b"<title>Page not found</title><h1>Not found</h1><p>This page does not exist.</p>"


def serve(pages: dict[str, bytes]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, NOT_FOUND))

        def log_message(self, *arguments: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        saved = list(saved_pages(folder))
        pages = {f"/page/{number}": body for number, (_, body) in enumerate(saved)}
        with serve(pages) as server, tempfile.TemporaryDirectory() as work:
            origin, seeds = f"http://127.0.0.1:{server.server_port}", Path(work, "seeds.txt")
            seeds.write_text("\n".join(origin + path for path in pages))
            store = Path(work, "sitevec.db")
            words = ["-a", "max_depth=0", "-a", r"allow=^http://127\.0\.0\.1:"]
            measure(crawl(store, [str(seeds)], *words))
            with open_store(store) as opened:
                causes = {each["url"]: each["cause"] for each in opened.urls()}
            server.shutdown()
        kinds = {kind.value.text for kind in StandIn}
        found = zip((path for path, _ in saved), (causes[origin + p] for p in pages), strict=True)
        taken = [f"  {path}: {cause}" for path, cause in found if cause in kinds]
        print(
            f"{folder}: {len(taken)} of {len(saved):,} pages taken for stand-ins", *taken, sep="\n"
        )


if __name__ == "__main__":
    main()
