"""`kolu mcp`, driven line by line, so that it can be sent what no real client would send."""
from __future__ import annotations

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any, Callable

from harness import PATIENCE_S, Kolu

META = "io.modelcontextprotocol/"
STATELESS = {META + "protocolVersion": "2026-07-28", META + "clientCapabilities": {}}
TOPLEVEL = {"kind": "toplevel"}


def sockets_of(pid: int) -> int:
    count = 0
    for fd in Path(f"/proc/{pid}/fd").iterdir():
        try:
            count += os.readlink(fd).startswith("socket:")
        except OSError:
            pass
    return count


def repository(kolu: Kolu) -> Path:
    """One commit of a.txt on main, and an edit to it."""
    path = kolu.folder / "repo"
    path.mkdir()
    (path / "a.txt").write_text("one\n")
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.check_call(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], cwd=path,
                              env=kolu.env)
    (path / "a.txt").write_text("two\n")
    return path


class Mcp:
    """A running `kolu mcp`. With revision None there is no handshake. A stateless revision is named in each request."""

    def __init__(self, kolu: Kolu, *flags: object, revision: str | None = "2025-11-25", **options: Any) -> None:
        self.child = kolu.start("mcp", *flags, stdin=subprocess.PIPE, **options)
        assert self.child.stdin and self.child.stdout
        self.input, self.output = self.child.stdin.fileno(), self.child.stdout.fileno()
        self.meta = STATELESS if revision == "2026-07-28" else {}
        self.unread, self.last_id = b"", 0
        self.received: list[Any] = []
        if revision and not self.meta:
            self.welcome = self.ask("initialize", protocolVersion=revision, capabilities={},
                                    clientInfo={"name": "test", "version": "1"})["result"]
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.input, data):]

    def send(self, message: Any) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def take(self, wanted: Callable[[Any], bool] = lambda message: True) -> Any:
        """Wait for the first message that is wanted, and return it. The others stay in `received`."""
        while not (found := [message for message in self.received if wanted(message)]):
            assert select.select([self.output], [], [], PATIENCE_S)[0], f"nothing more after {self.received}"
            data = os.read(self.output, 1 << 20)
            assert data, "the server has ended"
            *lines, self.unread = (self.unread + data).split(b"\n")
            self.received += [json.loads(line.decode()) for line in lines]
        self.received.remove(found[0])
        return found[0]

    def request(self, method: str, **params: Any) -> int:
        self.last_id += 1
        if self.meta:
            params["_meta"] = {**self.meta, **params.get("_meta", {})}
        self.send({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        return self.last_id

    def answer(self, request: object) -> Any:
        return self.take(lambda message: isinstance(message, dict) and message.get("id") == request)

    def ask(self, method: str, **params: Any) -> Any:
        return self.answer(self.request(method, **params))

    def notification(self, method: str) -> Any:
        return self.take(lambda message: message.get("method") == f"notifications/{method}")["params"]

    def cancel(self, request: object) -> None:
        self.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request}})

    def begin(self, tool: str, /, **arguments: Any) -> int:
        return self.request("tools/call", name=tool, arguments=arguments)

    def outcome(self, request: int, fails: bool = False) -> Any:
        result = self.answer(request)["result"]
        assert result.get("isError", False) == fails, result
        if fails:
            assert result["content"] == [{"type": "text", "text": result["structuredContent"]["message"]}]
        return result["structuredContent"]

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.outcome(self.begin(tool, **arguments))

    def refusal(self, tool: str, /, **arguments: Any) -> Any:
        return self.outcome(self.begin(tool, **arguments), fails=True)

    def read(self, path: str) -> Any:
        (content,) = self.ask("resources/read", uri=f"surface://{path}")["result"]["contents"]
        assert (content["uri"], content["mimeType"]) == (f"surface://{path}", "application/json")
        return json.loads(content["text"])

    def workers(self) -> list[int]:
        pid = self.child.pid
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
