"""A mock of both model APIs and of a paging webhook, and a program for the brain to advise on."""
from __future__ import annotations

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable

from harness import PATIENCE_S, Kolu, python, until

KEY = "the-key-of-the-committee"
ROLES = ("operator", "skeptic", "safety", "arbiter")
# A program that asks a question, logs each line of input, and runs the Python that the test writes to a fifo.
INSTALLER = """
import select, termios
os.mkfifo(sys.argv[1] + '.orders')
orders, step = os.open(sys.argv[1] + '.orders', os.O_RDWR), 1
def echo(on):
    mode = termios.tcgetattr(0)
    mode[3] = mode[3] | termios.ECHO if on else mode[3] & ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, mode)
os.write(1, sys.argv[2].encode())
while True:
    if orders in select.select([0, orders], [], [])[0]:
        exec(os.read(orders, 1 << 16))
        continue
    line, step = os.read(0, 4096), step + 1
    with open(sys.argv[1], 'ab') as typed:
        typed.write(line)
    os.write(1, b'Step %d. Continue? [y/n] ' % step)
"""


def says(action: str = "send", keys: str | None = "y\r", risk: str = "low", why: str = "It asks.") -> str:
    return json.dumps({"action": action, "keys": keys, "risk": risk, "why": why})


class Models:
    """`answers[role]` is a text, or (status, headers, body), or a function of the request that gives either."""

    def __init__(self, kolu: Kolu, api: str = "anthropic") -> None:
        self.kolu, self.api = kolu, api
        self.answers: dict[str, Any] = dict.fromkeys(ROLES, says())
        self.requests: list[dict[str, Any]] = []
        self.pages: list[str] = []
        self.over = threading.Event()
        models = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                status, headers, body = models.serve(self, self.rfile.read(int(self.headers["Content-Length"])))
                with suppress(OSError):
                    self.send_response(status)
                    for header in {"Content-Length": len(body), **headers}.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *words: object) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        (kolu.home / "key").write_text(KEY + "\n")
        self.configure()

    def configure(self, committee: str = "", brain: str = "") -> None:
        quiet = "" if "quiet_ms" in brain else "quiet_ms = 40"
        (self.kolu.home / ".config/kolu").mkdir(parents=True, exist_ok=True)
        (self.kolu.home / "config.new").write_text(
            f"[committee]\napi = {self.api}\nurl = {self.url}\nlens_model = cheap\narbiter_model = strong\n"
            f"key_file = ~/key\n{committee}\n[brain]\n{quiet}\n{brain}\n")
        (self.kolu.home / "config.new").rename(self.kolu.home / ".config/kolu/config.ini")

    def serve(self, handler: BaseHTTPRequestHandler, raw: bytes) -> tuple[int, dict[str, str], bytes]:
        if handler.path == "/page":
            self.pages.append(raw.decode())
            return 200, {}, b""
        body, headers = json.loads(raw), handler.headers
        if self.api == "anthropic":
            is_sound = (handler.path, headers["x-api-key"], headers["anthropic-version"]) == (
                "/v1/messages", KEY, "2023-06-01") and body["max_tokens"] > 0
            system, (user,) = body["system"], body["messages"]
        else:
            is_sound = (handler.path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
            system, user = body["messages"][0]["content"], body["messages"][1]
        if not is_sound:
            return 401, {}, json.dumps({"error": {"message": f"bad key {headers['x-api-key']}"}}).encode()
        request = {"role": system.split("\n")[0].removeprefix("role: "), "model": body["model"],
                   "text": user["content"], "max_tokens": body.get("max_tokens") or body["max_completion_tokens"]}
        answer = self.answers[request["role"]]
        self.requests.append(request)
        answer = answer(request) if callable(answer) else answer
        if not isinstance(answer, str):
            return answer
        return 200, {}, json.dumps(
            {"content": [{"type": "text", "text": answer}], "usage": {"input_tokens": 90, "output_tokens": 10}}
            if self.api == "anthropic" else
            {"choices": [{"message": {"content": answer}}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}
        ).encode()

    def all_say(self, answer: Any) -> None:
        self.answers = dict.fromkeys(ROLES, answer)

    def after(self, event: threading.Event, answer: str) -> Callable[[Any], str]:
        return lambda request: (event.wait(PATIENCE_S), answer)[1]

    def asked(self, role: str = "operator") -> list[dict[str, Any]]:
        return [request for request in self.requests if request["role"] == role]

    def close(self) -> None:
        self.over.set()
        self.server.shutdown()
        self.server.server_close()


def exercised(condition: Callable[[], Any], subject: str) -> Any:
    """Wait until the scenario reaches the case under test, or fail with NOT EXERCISED."""
    try:
        return until(condition)
    except AssertionError:
        raise AssertionError(f"NOT EXERCISED: {subject}") from None


class Installer:
    """A terminal that runs INSTALLER, for the brain to watch."""

    def __init__(self, kolu: Kolu, screen: str = "Step 1. Continue? [y/n] ", name: str = "installer") -> None:
        self.kolu, self.file = kolu, kolu.home / name
        self.file.touch()
        self.id = kolu.program(python(INSTALLER, self.file, screen), "--name", name)
        kolu.see(self.id, r"\S")

    def brain(self, action: str, *args: object, **options: Any) -> Any:
        return self.kolu.json("brain", action, self.id, *args, **options)

    def refusal(self, action: str, *args: object) -> str:
        return self.kolu.refusal("brain", action, self.id, *args)

    def watch(self) -> dict[str, Any]:
        """Have the brain watch the terminal, and return its next reading."""
        known = len(self.events("reading"))
        self.brain("watch", "--goal", "finish the install")
        return self.reading(known + 1)

    def reading(self, number: int) -> dict[str, Any]:
        return exercised(lambda: [r for r in self.brain("readings") if r["number"] == number], f"reading {number}")[0]

    def events(self, *kinds: str) -> list[str]:
        return [event["text"] for event in self.brain("log") if not kinds or event["kind"] in kinds]

    def execute(self, code: str) -> None:
        """Have the program run this Python, and wait until it has."""
        done = self.file.with_suffix(".done")
        self.file.with_suffix(".orders").write_text(f"{code}\nopen({str(done)!r}, 'w').close()")
        until(done.exists)
        done.unlink()

    def show(self, text: str) -> None:
        self.execute(f"os.write(1, {text.encode()!r})")

    def typed(self) -> str:
        """Return all the program's input so far. A marker line is sent to flush the input, and left out."""
        self.kolu.type(self.id, "(end)")
        until(lambda: self.file.read_text().endswith("(end)\n"))
        text = self.file.read_text().replace("(end)\n", "")
        self.file.write_text(text)
        return text
