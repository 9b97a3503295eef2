"""Scripted model server: Anthropic Messages, OpenAI Responses, OpenAI Chat and Gemini.

The script is a generator. It yields a call, (name, arguments), or plain text, and is sent what the model then reads.
"""
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SHELL_TOOLS = {"Bash", "bash", "Execute", "exec_command", "functions/exec", "run_shell_command", "shell"}


def tool_names(body):
    """Names of the tools on offer; a Responses namespace is spelled `namespace/name`."""
    names = []
    inline = [tool for item in body.get("input", []) for tool in item.get("tools", [])]  # Codex code mode
    for tool in (body.get("tools") or []) + inline:
        if "functionDeclarations" in tool:
            names += [f["name"] for f in tool["functionDeclarations"]]
        elif tool.get("type") == "namespace":
            names += [f"{tool['name']}/{f['name']}" for f in tool["tools"]]
        else:
            names.append(tool.get("function", tool).get("name") or tool.get("type"))
    return names


def tool_results(node):
    """Every tool result in a request, whatever the dialect."""
    if isinstance(node, list):
        for child in node:
            yield from tool_results(child)
    elif isinstance(node, dict):
        kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
        if node.get("type") in kinds or node.get("role") == "tool" or "functionResponse" in node:
            yield node
        else:
            yield from tool_results(list(node.values()))


def anthropic(call, text, n, stream):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": call[0], "input": call[1]}
        first = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, first = {"type": "text", "text": text}, {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": text}
    stop = "tool_use" if call else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": "mock", "usage": usage}
    if not stream:
        return {**message, "content": [block], "stop_reason": stop}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": first},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call, text, n, stream):
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    elif isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{n}", "name": call[0], "input": call[1]}
    else:
        namespace, _, name = call[0].rpartition("/")
        item = {"type": "function_call", "call_id": f"call_{n}", "name": name, "arguments": json.dumps(call[1])}
        if namespace:
            item["namespace"] = namespace
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": f"resp_{n}"}},
        {"type": "response.output_item.done", "item": {"id": f"item_{n}", **item}},
        {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}},
    ]


def chat(call, text, n, stream):
    message = {"role": "assistant", "content": "" if call else text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{n}", "type": "function", "function": function}]
    finish = "tool_calls" if call else "stop"
    head = {"id": f"chat_{n}", "created": 1, "model": "mock", "object": "chat.completion"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    if not stream:
        return {**head, "usage": usage, "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "usage": usage, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        "[DONE]",
    ]


def gemini(call, text, n, stream):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
    return [reply] if stream else reply


DIALECTS = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat,
            ":streamGenerateContent": gemini, ":generateContent": gemini}


class Model(ThreadingHTTPServer):
    def __init__(self, port, script, uses_tools):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.uses_tools, self.requests, self.started = script, uses_tools, 0, False
        self.finished, self.failure = threading.Event(), None

    def handle_error(self, request, address):
        pass  # agents hang up mid-reply when they exit

    def next_reply(self, body):
        """(call, text) for this request. Side requests, such as for a title, offer no shell tool."""
        if self.finished.is_set() or (self.uses_tools and not SHELL_TOOLS.intersection(tool_names(body))):
            return None, "done"
        conversation = [body.get(key) for key in ("messages", "input", "contents")]
        read = list(tool_results(conversation))[-1:] if self.uses_tools else body["messages"][-3:]
        try:
            step = self.script.send(json.dumps(read) if self.started else None)
        except (StopIteration, AssertionError) as end:
            self.failure = None if isinstance(end, StopIteration) else end
            self.finished.set()
            return None, "done"
        self.started = True
        return (None, step) if isinstance(step, str) else (step, None)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.send(404, "application/json", "{}")

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.split("?")[0]
        dialect = next((d for suffix, d in DIALECTS.items() if path.endswith(suffix)), None)
        if not dialect:
            return self.send(404, "application/json", "{}")
        self.server.requests += 1
        reply = dialect(*self.server.next_reply(body), self.server.requests, body.get("stream") or ":stream" in path)
        if isinstance(reply, dict):
            return self.send(200, "application/json", json.dumps(reply))
        self.send(200, "text/event-stream", "".join(map(sse, reply)))


def sse(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
