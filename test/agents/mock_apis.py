"""Just enough of four streaming APIs: Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini's."""
from __future__ import annotations

import json
import re
import time
import uuid
from dataclasses import dataclass
from typing import Any, Iterable, Iterator

Json = dict[str, Any]


@dataclass
class Call:
    tool: str
    input: Json
    namespace: str | None = None  # where Codex puts an MCP server's tools
    others: tuple[Call, ...] = ()  # calls in the same message; only for chat completions


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:20]


def anthropic(request: Json, answer: Call | Iterable[str]) -> Iterator[Json]:
    yield {"type": "message_start", "message": {
        "id": new_id("msg_"), "type": "message", "role": "assistant", "model": request["model"],
        "content": [], "stop_reason": None, "usage": {"input_tokens": 100, "output_tokens": 1}}}
    deltas: Iterable[Json]
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": answer.tool, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(answer.input)}]
    else:
        block = {"type": "text", "text": ""}
        deltas = ({"type": "text_delta", "text": chunk} for chunk in answer)
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "usage": {"output_tokens": 20},
           "delta": {"stop_reason": "tool_use" if isinstance(answer, Call) else "end_turn"}}
    yield {"type": "message_stop"}


def openai(_: Json, answer: Call | Iterable[str]) -> Iterator[Json]:
    response = new_id("resp_")
    yield {"type": "response.created", "response": {"id": response}}
    item: Json
    if isinstance(answer, Call):
        item = {"type": "function_call", "id": new_id("fc_"), "call_id": new_id("call_"),
                "name": answer.tool, "arguments": json.dumps(answer.input), "namespace": answer.namespace}
    else:
        item = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        text = ""
        for chunk in answer:
            text += chunk
            yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": chunk}
        item["content"] = [{"type": "output_text", "text": text}]
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {
        "id": response, "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}}}


def chat_completions(request: Json, answer: Call | Iterable[str]) -> Iterator[Json]:
    head = {"id": new_id("chatcmpl-"), "object": "chat.completion.chunk", "created": int(time.time()),
            "model": request["model"]}

    def event(delta: Json, finish_reason: str | None = None) -> Json:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
    yield event({"role": "assistant", "content": ""})
    if isinstance(answer, Call):
        yield event({"tool_calls": [{"index": index, "id": new_id("call_"), "type": "function",
                                     "function": {"name": call.tool, "arguments": json.dumps(call.input)}}
                                    for index, call in enumerate((answer, *answer.others))]})
    else:
        yield from (event({"content": chunk}) for chunk in answer)
    yield event({}, "tool_calls" if isinstance(answer, Call) else "stop")
    yield {**head, "choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}


def whole_chat_completion(request: Json, answer: Call | Iterable[str]) -> Json:
    """For a request that does not stream."""
    *events, finish, usage = chat_completions(request, answer)
    deltas = [event["choices"][0]["delta"] for event in events]
    message = {**deltas[0], **deltas[-1], "content": "".join(delta.get("content", "") for delta in deltas)}
    return {**usage, "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish["choices"][0]["finish_reason"]}]}


def gemini(_: Json, answer: Call | Iterable[str]) -> Iterator[Json]:
    def event(part: Json, **more: str) -> Json:
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}],
                "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 120}}
    if isinstance(answer, Call):
        yield event({"functionCall": {"name": answer.tool, "args": answer.input}}, finishReason="STOP")
    else:
        yield from (event({"text": chunk}) for chunk in answer)
        yield event({"text": ""}, finishReason="STOP")


def tool_names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        yield tool.get("function", tool).get("name", "")
        yield from tool_names(tool.get("functionDeclarations") or tool.get("tools") or [])


def typed_text(text: str) -> str:
    """The prompt in a part of a user's message, or "" if the part is a note from the agent."""
    if wrapped := re.findall(r"(?ms)^<user_query>\n?(.*?)\n?</user_query>", text):  # by Grok and CodeBuddy
        return str(wrapped[-1])
    text = re.sub(r'\A<teammate-message teammate_id="team-lead".*>\n(.*)\n.*', r"\1", text)  # to Claude's teammate
    text = re.sub(r"\A<current_datetime>.*</current_datetime>\s*", "", text)  # by Copilot
    text = re.sub(r"(?s)\A<system-reminder>\n\[(Startup|Resumed)\].*?</system-reminder>\s*", "", text)  # by Qwen
    return text if text.strip() and not re.match(r"\s*<(?!pasted_content )", text) else ""


def latest_turn(request: Json) -> tuple[str, list[Any]]:
    """The newest prompt, and the results of the tools that have been called since."""
    prompt, results = "", []
    for message in request.get("messages") or request.get("input") or request.get("contents") or []:
        content = message.get("parts") or message.get("content") or []
        if message.get("type") == "function_call_output":
            results.append(message["output"])
        elif message.get("role") == "tool":
            results.append(content)
        elif message.get("role") == "user":
            for part in [{"text": content}] if isinstance(content, str) else content:
                if part.get("type") == "tool_result" or "functionResponse" in part:
                    results.append(part.get("content") or part.get("functionResponse"))
                elif text := typed_text(part.get("text", "")):
                    prompt, results = text, []
    return prompt, results
