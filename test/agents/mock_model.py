"""A scripted model on the loopback interface. It answers "You said: PROMPT", but for a word in the prompt:

    mock:until=FILE    begin the answer, and finish it once the file exists
    mock:tool[=FILE]   first call the shell, which needs permission; the command lasts until the file exists
    mock:ask           first ask "Which colour?" with the agent's tool for that
    mock:fail          HTTP 400
    mock:limit=FILE    HTTP 429 until the file exists
    mock:serve=FILE    first start a shell in the background, which lasts until the file exists
    mock:write=NAME    first call the shell, to append a line to the file NAME
    mock:NAME          whatever `scripts[NAME]` returns, given the results of the turn's tool calls so far
"""
from __future__ import annotations

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable, Iterable, Iterator

from mock_apis import Call, Json, anthropic, gemini, latest_turn, openai, tool_names

APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": gemini}
QUESTION = {"question": "Which colour?", "header": "Colour",
            "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]}
QUESTIONS = [Call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]}),
             Call("question", {"questions": [QUESTION]}),
             Call("ask_user", {"questions": [{**QUESTION, "type": "choice"}]}),
             Call("request_user_input", {"questions": [{**QUESTION, "id": "colour"}]})]
FAILURES = {400: {"type": "invalid_request_error", "code": 400, "message": "scripted failure"},
            429: {"type": "rate_limit_error", "code": 429, "status": "RESOURCE_EXHAUSTED", "message": "scripted limit"}}


def shell_calls(word: str = "tool", value: str | None = None) -> list[Call]:
    command = "touch mock-ran" + (f"; until test -e {value}; do sleep 0.1; done" if value else "")
    if word == "write":
        command = f"echo $RANDOM >>{value}"
    background = {"Bash": {"run_in_background": True}, "run_shell_command": {"is_background": True}}
    return [*(Call(tool, {"command": command, "description": "Create a file",
                          **(background.get(tool, {}) if word == "serve" else {})})
              for tool in ("Bash", "bash", "run_shell_command")),
            Call("exec_command", {"cmd": command, "sandbox_permissions": "require_escalated",
                                  "justification": "Create a file?"})]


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

    def answer(self, request: Json) -> Call | Iterable[str] | int:
        """An int is the HTTP status of a failure."""
        offered = set(tool_names(request.get("tools") or []))
        if not offered & {call.tool for call in shell_calls()}:
            text = json.dumps(request)
            title = next((title for prompt, title in self.titles.items() if prompt in text), "Mock title")
            return [json.dumps({"title": title}) if '"json_schema"' in text else title]
        self.requests.append(request)
        prompt, results = latest_turn(request)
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
        if word in ("tool", "serve", "write", "ask") and not results:
            calls = QUESTIONS if word == "ask" else shell_calls(word, value)
            return next(call for call in calls if call.tool in offered)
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

    def send_events(self, events: Iterable[Json]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        except ConnectionError:
            pass  # the turn was interrupted

    def do_GET(self) -> None:
        self.send_json(404, {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if path.endswith(":generateContent"):
            self.send_json(200, next(gemini(request, ["{}"])))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send_json(200, {"input_tokens": 100, "totalTokens": 100})
        elif not api:
            self.send_json(404, {})
        elif isinstance(answer := self.server.answer(request), int):
            self.send_json(answer, {"type": "error", "error": FAILURES[answer]})
        else:
            self.send_events(api(request, answer))
