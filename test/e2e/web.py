"""A running `kolu web`, and plain HTTP and WebSocket clients for it."""
from __future__ import annotations

import base64
import hmac
import http.client
import json
import re
import socket
import ssl
import time
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgpack
import websocket

from harness import PATIENCE_S, Kolu


def code_of(secret: str, steps_ahead: int = 0) -> str:
    """RFC 6238."""
    digest = hmac.digest(base64.b32decode(secret), (int(time.time()) // 30 + steps_ahead).to_bytes(8, "big"), "sha1")
    return f"{(int.from_bytes(digest[digest[-1] & 15:][:4], 'big') & 0x7fffffff) % 10 ** 6:06}"


def enrol(kolu: Kolu) -> tuple[str, str]:
    """Enrol an authenticator. Return its secret, and the code that was used up in confirming it."""
    child = kolu.start("web", "enrol", stdin=-1)
    secret = re.findall(r"^otpauth://totp/kolu:.*secret=(\w+)", child.stdout.readline())[0]
    said = child.communicate(f"{(code := code_of(secret))}\n")[1]
    assert child.returncode == 0, said
    return secret, code


def bearer(secret: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"}


def sign(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()


def receive_or_nothing(connection: socket.socket) -> bytes:
    try:
        return connection.recv(100)
    except ConnectionResetError:
        return b""


class Web:
    def __init__(self, kolu: Kolu, *args: object, url: str = "") -> None:
        """Start `kolu web`, unless `url` names a server that runs already."""
        if not url:
            self.child = kolu.start("web", *(() if "--port" in args else ("--port", 0)), *args)
        self.url = url or self.child.stdout.readline().strip()
        assert self.url, self.child.stderr.read()
        self.origin, self.token = self.url.split("/?token=")
        self.host = urlsplit(self.url).netloc
        self.port = args[args.index("--port") + 1] if "--port" in args else urlsplit(self.url).port
        self.tls = any(str(arg).startswith("--tls") for arg in args)
        self.secret = ""

    def connect(self) -> socket.socket:
        plain = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)
        return ssl._create_unverified_context().wrap_socket(plain) if self.tls else plain

    def ask(self, path: str, method: str = "GET", body: str | None = None, **headers: str) -> Any:
        """Send a request, and return the response with its body in `text`."""
        connection = http.client.HTTPConnection("127.0.0.1")
        connection.sock = self.connect()
        headers = {"Host": self.host, **bearer(self.secret), **headers}
        connection.request(method, path, body, {name.replace("_", "-"): text for name, text in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def log_in(self, **fields: str) -> Any:
        response = self.ask("/login", "POST", urlencode({"token": self.token, **fields}))
        if response.status == 200:
            self.secret = json.loads(response.text)["secret"]
        return response

    def ticket(self) -> str:
        """Get a ticket by answering a challenge, as the page does."""
        key = sha256(self.secret.encode()).hexdigest()
        answer = json.loads(self.ask("/challenge", "POST", f"login={key[:8]}&nonce=n", Authorization="").text)
        assert answer["proof"] == sign(key, f"server {self.origin} n {answer['challenge']}")
        return f"{key[:8]}.{answer['challenge']}.{sign(key, 'page ' + answer['challenge'])}"

    def socket(self, query: str = "", **options: Any) -> Socket:
        options = {"origin": self.origin, "host": self.host, "header": bearer(self.secret), "socket": self.connect(),
                   **options}
        return Socket(websocket.create_connection(f"ws://127.0.0.1/ws?{query}", PATIENCE_S, **options))

    def stop(self) -> str:
        """Returns its stderr."""
        self.child.terminate()
        return self.child.communicate()[1]


class Socket:
    def __init__(self, frames: websocket.WebSocket) -> None:
        self.frames, self.unpacker, self.received = frames, msgpack.Unpacker(), 0

    def send(self, method: str, **args: object) -> None:
        self.frames.send_binary(msgpack.packb([0, 1, method, [args]]))

    def receive(self) -> Any:
        while (message := next(self.unpacker, None)) is None:
            data = self.frames.recv()
            assert isinstance(data, bytes), data
            self.received += len(data)
            self.unpacker.feed(data)
        return message

    def call(self, method: str, **args: object) -> Any:
        self.send(method, **args)
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def ending(self) -> tuple[int, str]:
        """Wait for the server to close the socket. Return the close status, and the text messages before it."""
        said = ""
        while (frame := self.frames.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
            said += frame.data.decode() if frame.opcode == websocket.ABNF.OPCODE_TEXT else ""
        self.frames.shutdown()
        return int.from_bytes(frame.data[:2], "big"), said
