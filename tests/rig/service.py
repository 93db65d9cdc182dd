"""A stand-in for an OpenAI-compatible service, on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-the-secret-key-of-the-tests"


def completion(text, **message):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return 200, {"choices": [{"message": {"role": "assistant", "content": text, **message}}], "usage": usage}


def legal_moves(request):
    return request["messages"][1]["content"].partition("Your legal moves:\n")[2].splitlines()


def sensible(request, number):
    moves = legal_moves(request)
    return completion(f"Thought {number} of {request['model']}.\n**Move:** {moves[number % len(moves)]}")


class Service:
    """`answer` is given each request and its number. It returns a status, a body and any headers, or None
    to drop the connection."""

    def __init__(self, answer, seconds):
        self.answer, self.seconds = answer, seconds
        self.requests, self.times, self.open, self.most_open = [], [], 0, 0
        self._lock = threading.Lock()

    def handle(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        with self._lock:
            number, self.open = len(self.requests), self.open + 1
            self.requests.append(request | {"key": handler.headers["Authorization"]})
            self.times.append(time.monotonic())
            self.most_open = max(self.most_open, self.open)
        time.sleep(self.seconds)
        answer = self.answer(request, number)
        with self._lock:
            self.open -= 1
        if answer:
            status, body, *headers = answer
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(OSError):
                handler.send_response(status)
                for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
                    handler.send_header(name, value)
                handler.end_headers()
                handler.wfile.write(data)


@contextmanager
def serving(monkeypatch, answer=sensible, seconds=0):
    service = Service(answer, seconds)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            service.handle(self)

        def log_message(self, *_):
            """It is quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
