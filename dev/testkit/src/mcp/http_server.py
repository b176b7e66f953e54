"""A server of the official SDK's, behind a key, on the transport that its path stands for."""

import socket
import sys

import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

server = MCPServer("sums")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


path = sys.argv[1]
# Tests also reach it by other names than its address.
inner = (server.sse_app if path == "/sse" else server.streamable_http_app)(host="any")


async def app(scope, receive, send):
    is_refused = scope["type"] == "http" and (b"x-key", b"sesame") not in scope["headers"]
    await (Response(status_code=403) if is_refused else inner)(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}{path}")
uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=1)).run([listener])
