"""A web server on loopback that stands in for the publishers of the benchmarks."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mirror(ThreadingHTTPServer):
    """Serves `files` by name. Each of `scripted` answers one request first, in its own way."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files, self.scripted, self.requests = {}, [], []
        self.honours_ranges = True
        self.release = threading.Event()  # ends the answers that stall

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        if self.server.scripted:
            self.server.scripted.pop(0)(self)
        elif (body := self.server.files.get(self.path.rpartition("/")[2])) is None:
            self.answer(b"", 404)
        elif self.headers["Range"] and self.server.honours_ranges:
            self.answer(body[int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) :], 206)
        else:
            self.answer(body)

    def answer(self, body, status=200, *, length=..., location=None):
        """`length` is what the server claims; None claims nothing."""
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", len(body) if length is ... else length)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
