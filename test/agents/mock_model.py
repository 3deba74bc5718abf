"""A scripted model on the loopback interface. It answers "You said: PROMPT", but for a word in the prompt:

    mock:until=FILE    begin the answer, and finish it once the file exists
    mock:tool[=FILE]   first call the shell, which needs permission; the command lasts until the file exists
    mock:ask           first ask "Which colour?" with the agent's tool for that
    mock:fail          HTTP 400
    mock:limit=FILE    HTTP 429 until the file exists
    mock:serve=FILE    first start a shell in the background, which lasts until the file exists
    mock:write=NAME    first call the shell, to append a line to the file NAME
    mock:NAME          whatever `scripts[NAME]` returns, given the results of the turn's tool calls so far

A request's path starts with the agent's name in setups.py, which says how to call its tools.
"""
from __future__ import annotations

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable, Iterable, Iterator

from mock_apis import (Call, Json, anthropic, chat_completions, gemini, latest_turn, openai, tool_names,
                       whole_chat_completion)
from setups import SETUPS, Setup

APIS = {"/messages": anthropic, "/responses": openai, "/chat/completions": chat_completions,
        ":streamGenerateContent": gemini}
FAILURES = {400: {"type": "invalid_request_error", "code": 400, "message": "scripted failure"},
            429: {"type": "rate_limit_error", "code": 429, "status": "RESOURCE_EXHAUSTED", "message": "scripted limit"}}


def shell_call(setup: Setup, word: str, value: str | None) -> Call:
    if word == "write":
        return setup.shell_call(f"echo $RANDOM >>{value}")
    return setup.shell_call("touch mock-ran" + (f"; until test -e {value}; do sleep 0.1; done" if value else ""),
                            background=word == "serve")


class MockModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.scripts: dict[str, Callable[[list[Any]], Call | str]] = {}
        self.meanings: dict[str, str] = {}  # the word to act on, for a prompt that has none
        self.titles: dict[str, str] = {}  # of the conversation that has a prompt
        self.requests: list[Json] = []  # except side requests, such as those for a title
        self.prompts: list[str] = []  # of the requests that began a turn, including their retries
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def held(self, text: str, until: str | None) -> Iterator[str]:
        yield text[:4]
        while until and not os.path.exists(until) and not self.closing.wait(0.02):
            pass
        yield text[4:]

    def answer(self, setup: Setup, request: Json) -> Call | Iterable[str] | int:
        """An int is the HTTP status of a failure."""
        if setup.shell.tool not in tool_names(request.get("tools") or []):
            text = json.dumps(request)
            title = next((title for prompt, title in self.titles.items() if prompt in text), "Mock title")
            return [json.dumps({"title": title}) if '"json_schema"' in text else title]
        self.requests.append(request)
        prompt, results = latest_turn(request)
        if setup.joins_prompts:
            earlier = (f"{latest_turn(other)[0]} " for other in self.requests)
            prompt = prompt.removeprefix(max(filter(prompt.startswith, earlier), key=len, default=""))
        if not results:
            self.prompts.append(prompt.strip())
        found = re.search(r"mock:(\w+)(?:=(\S+))?", self.meanings.get(prompt.strip(), prompt))
        word, value = found.groups() if found else ("", None)
        if word == "fail":
            return 400
        if word == "limit" and not os.path.exists(value or ""):
            return 429
        if word in self.scripts:
            step = self.scripts[word](results)
            return step if isinstance(step, Call) else [step]
        if word in ("tool", "serve", "write") and not results:
            return shell_call(setup, word, value)
        if word == "ask" and setup.question and not results:
            return setup.question
        return self.held(f"You said: {prompt.strip()}", value if word == "until" else None)


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def log_message(self, *_: object) -> None:
        pass

    def send_json(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send_events(self, events: Iterable[Json], ending: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(ending)
        except ConnectionError:
            pass  # the turn was interrupted

    def do_GET(self) -> None:
        self.send_json(404, {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        setup = SETUPS.get(path.split("/")[1])
        if model := re.search(r"/models/([^:]+):", path):  # the other APIs have it in the body
            request["model"] = model[1]
        if path.endswith(":generateContent"):
            self.send_json(200, next(gemini(request, ["{}"])))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send_json(200, {"input_tokens": 100, "totalTokens": 100})
        elif not api or not setup:
            self.send_json(404, {})
        elif isinstance(answer := self.server.answer(setup, request), int):
            self.send_json(answer, {"type": "error", "error": FAILURES[answer]})
        elif api is chat_completions and not request.get("stream"):
            self.send_json(200, whole_chat_completion(request, answer))
        else:
            self.send_events(api(request, answer), b"data: [DONE]\n\n" if api is chat_completions else b"")
