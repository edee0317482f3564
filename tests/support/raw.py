"""A server on loopback that answers with exact bytes, however little they keep to HTTP."""

import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


class RawSite(ThreadingTCPServer):
    """`replies` maps a path to all that is sent. Connections stay open, as with a real server."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.paths = replies, []
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The crawler drops connections that it cannot read."""


class _Handler(StreamRequestHandler):
    def handle(self):
        while line := self.rfile.readline():
            while self.rfile.readline().strip():
                pass
            self.server.paths.append(path := line.split()[1].decode())
            missing = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
            self.wfile.write(reply := self.server.replies.get(path, missing))
            if b"Connection: close" in reply:
                return
