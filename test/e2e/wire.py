"""A MessagePack-RPC client with no knowledge of kolu's own."""
from __future__ import annotations

import socket
from typing import Any

import msgpack

from harness import PATIENCE_S


class Refused(Exception):
    def __init__(self, error: dict[str, str]) -> None:
        super().__init__(error["message"])
        self.kind = error["kind"]


class Wire:
    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(path)
        self.unpacker = msgpack.Unpacker()
        self.last_id = 0

    def __enter__(self) -> Wire:
        return self

    def __exit__(self, *exception: object) -> None:
        self.socket.close()

    def request(self, method: str, **args: Any) -> None:
        self.last_id += 1
        self.socket.sendall(msgpack.packb([0, self.last_id, method, [args]]))

    def receive(self) -> list[Any] | None:
        """The next message, or None if the daemon has hung up."""
        while (message := next(self.unpacker, None)) is None:
            try:
                data = self.socket.recv(1 << 16)
            except ConnectionResetError:
                data = b""
            if not data:
                return None
            self.unpacker.feed(data)
        return message

    def call(self, method: str, **args: Any) -> Any:
        self.request(method, **args)
        message = self.receive()
        assert message and message[:2] == [1, self.last_id]
        if message[2]:
            raise Refused(message[2])
        return message[3]
