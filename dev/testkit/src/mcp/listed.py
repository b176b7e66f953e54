"""An MCP server on stdio with the tools in tools.json. Each echoes its call, and adds an image."""

import json
import sys
from pathlib import Path

TOOLS = json.loads((Path(__file__).parent / "tools.json").read_text())
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)

for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params") or {}
    if method == "initialize":
        info = {"name": "listed", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
    elif method == "tools/list":
        result = {"tools": TOOLS}
    elif method == "tools/call":
        text = {"type": "text", "text": f"{params['name']} {json.dumps(params['arguments'])}"}
        result = {"content": [text, {"type": "image", "mimeType": "image/png", "data": PIXEL}]}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
