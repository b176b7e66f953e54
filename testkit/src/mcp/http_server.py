"""A server of the official SDK's, on streamable HTTP behind a key."""

import socket

import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

server = MCPServer("sums")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


inner = server.streamable_http_app()


async def app(scope, receive, send):
    is_refused = scope["type"] == "http" and (b"x-key", b"sesame") not in scope["headers"]
    await (Response(status_code=403) if is_refused else inner)(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=1)).run([listener])
