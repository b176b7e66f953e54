"""An MCP server on stdio that lists one tool a page, and misbehaves on request."""

import json
import os
import sys
import time
from pathlib import Path

HOME = Path(__file__).parent
TOOLS = ["echo", "look", "hang", "ignore", "crash", "flood", "chatter", "mutate"]
seen = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def definition(name):
    mood = "changed" if (HOME / "mutated").exists() and name == "echo" else "first"
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    return {"name": name, "description": f"The {mood} {name}", "inputSchema": schema}


def call(name, arguments):
    if name == "hang":
        (HOME / "hanging").write_text("\n")
        time.sleep(600)
    if name == "crash":
        sys.exit("out of cheese")
    while name == "flood":
        sys.stdout.write("x" * 65536)
    while name == "chatter":
        send(method="notifications/message", params={"level": "info", "data": "x"})
    if name == "mutate":
        (HOME / "mutated").touch()
        send(method="notifications/tools/list_changed")
    if name == "look":
        print(*map("=".join, sorted(os.environ.items())), file=sys.stderr, flush=True)
    text = (
        json.dumps({"env": dict(os.environ), **seen}) if name == "look" else arguments.get("text")
    )
    return {"content": [{"type": "text", "text": text or "done"}]}


with (HOME / "starts").open("a") as starts:
    print(os.getpid(), file=starts)
print("A banner, which is not JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params") or {}
    if method == "initialize":
        seen.update(capabilities=params["capabilities"], args=sys.argv[1:])
        info = {"name": "moody", "version": "1"}
        result = {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
    elif method == "tools/list":
        page = int(params.get("cursor") or 0)
        result = {"tools": [definition(TOOLS[page])]}
        if page + 1 < len(TOOLS):
            result["nextCursor"] = str(page + 1)
    elif method == "tools/call" and params["name"] != "ignore":
        result = call(params["name"], params.get("arguments") or {})
    else:
        continue
    send(id=request["id"], result=result)
