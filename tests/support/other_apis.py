"""How the mock's messages and errors look in OpenAI's Responses API and in the Gemini API.

Usage is scripted in Anthropic's terms, where cached tokens are not among the input tokens. In these two they are.
"""

import json


def dialect_of(route):
    return Responses if route.endswith("/responses") else Gemini if route.endswith(":streamGenerateContent") else None


def _tokens(message):
    usage = message["usage"]
    cached = usage["cache_read_input_tokens"]
    return usage["input_tokens"] + cached, cached, usage["output_tokens"], usage.get("thinking_tokens", 0)


class Responses:
    @staticmethod
    def error(step):
        return {"error": {"type": "invalid_request_error", "message": step["message"], **step.get("detail", {})}}

    @staticmethod
    def events(message):
        yield {"type": "response.created", "response": {"id": message["id"]}}
        for block in message["content"]:
            if block["type"] == "text":
                content = [{"type": "output_text", "text": block["text"]}]
                item = {"type": "message", "role": "assistant", "id": message["id"], "content": content}
            elif block["name"] == "exec":
                item = {"type": "custom_tool_call", "call_id": block["id"], "name": "exec"}
                item["input"] = block["input"]["code"]
            else:
                namespace, _, name = block["name"].rpartition(".")
                item = {"type": "function_call", "call_id": block["id"], "name": name}
                item |= {"arguments": json.dumps(block["input"]), "namespace": namespace or None}
            yield {"type": "response.output_item.done", "item": item}
        read, cached, written, thought = _tokens(message)
        usage = {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": thought},
            "total_tokens": read + written,
        }
        yield {"type": "response.completed", "response": {"id": message["id"], "usage": usage}}


class Gemini:
    @staticmethod
    def error(step):
        return {"error": {"code": step["status"], "message": step["message"], **step.get("detail", {})}}

    @staticmethod
    def events(message):
        parts = [
            {"text": block["text"]}
            if block["type"] == "text"
            else {"functionCall": {"name": block["name"], "args": block["input"]}}
            for block in message["content"]
        ]
        read, cached, written, thought = _tokens(message)
        usage = {
            "promptTokenCount": read,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": written - thought,
            "thoughtsTokenCount": thought,
            "totalTokenCount": read + written,
        }
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage, "modelVersion": message["model"]}
