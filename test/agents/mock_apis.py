"""Just enough of three streaming APIs: Anthropic's Messages, OpenAI's Responses, and Gemini's."""
from __future__ import annotations

import json
import uuid
from dataclasses import dataclass
from typing import Any, Iterable, Iterator

Json = dict[str, Any]


@dataclass
class Call:
    tool: str
    input: Json
    namespace: str | None = None  # where Codex puts an MCP server's tools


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
        yield tool.get("name", "")
        yield from tool_names(tool.get("functionDeclarations") or tool.get("tools") or [])


def latest_turn(request: Json) -> tuple[str, list[Any]]:
    """The newest prompt, and the results of the tools that have been called since."""
    prompt, results = "", []
    for message in request.get("messages") or request.get("input") or request.get("contents") or []:
        content = message.get("parts") or message.get("content") or []
        if message.get("type") == "function_call_output":
            results.append(message["output"])
        elif message.get("role") == "user":
            for part in [{"text": content}] if isinstance(content, str) else content:
                if part.get("type") == "tool_result" or "functionResponse" in part:
                    results.append(part.get("content") or part.get("functionResponse"))
                elif part.get("text", "").strip() and not part["text"].startswith("<"):
                    prompt, results = part["text"], []
    return prompt, results
