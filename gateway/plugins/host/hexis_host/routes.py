"""Passes requests to a plugin's FastAPI routers. No port is opened."""

from __future__ import annotations

import asyncio
import base64
import traceback
from typing import Any
from urllib.parse import unquote

from . import Json

MAX_BODY = 8 << 20


class Routes:
    def __init__(self) -> None:
        self._app: Any = None
        self._state: Json = {}

    def include(self, router: Any, options: Json) -> None:
        from fastapi import FastAPI

        if self._app is None:
            self._app = FastAPI(openapi_url=None)
        self._app.include_router(router, **options)

    def definitions(self) -> list[Json]:
        """Each route as a tool, under a name that no tool can have."""
        if self._app is None:
            return []
        from fastapi import routing

        # Later versions of FastAPI keep included routers nested.
        routes = getattr(routing, "iter_route_contexts", iter)(self._app.routes)
        return [
            {
                "name": f"{method} {route.path}",
                "inputSchema": {"type": "object"},
                "_meta": {"route": {"method": method, "path": route.path}},
            }
            for route in routes
            for method in sorted(getattr(route, "methods", None) or ())
        ]

    async def start(self) -> None:
        """Runs the routers' start-up handlers. Their context lasts as long as the process."""
        if self._app is not None:
            self._lifespan = self._app.router.lifespan_context(self._app)
            self._state = await self._lifespan.__aenter__() or {}

    async def serve(self, request: Json) -> Json:
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "scheme": "http",
            "method": request["method"],
            "path": unquote(request["path"]),
            "raw_path": request["path"].encode(),
            "query_string": request["query"].encode(),
            "headers": [(name.encode(), value.encode()) for name, value in request["headers"]],
            "client": ("127.0.0.1", 0),
            "state": dict(self._state),
        }
        incoming: asyncio.Queue[Json] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": base64.b64decode(request["body"])})
        head: Json = {}
        body = bytearray()
        whole: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def send(message: Json) -> None:
            if message["type"] == "http.response.start":
                head.update(message)
                return
            body.extend(message.get("body", b""))
            if len(body) > MAX_BODY:
                raise OverflowError(f"a route's response takes at most {MAX_BODY >> 20} MiB")
            if not message.get("more_body") and not whole.done():
                whole.set_result(None)

        async def run() -> None:
            """Outlasts the response, as background tasks do."""
            try:
                await self._app(scope, incoming.get, send)
            except (Exception, SystemExit) as error:  # noqa: BLE001
                traceback.print_exc()
                if not whole.done():
                    whole.set_exception(RuntimeError(repr(error)))

        task = asyncio.ensure_future(run())
        _running.add(task)
        task.add_done_callback(_running.discard)
        await whole
        headers = [[part.decode("latin-1") for part in pair] for pair in head.get("headers", [])]
        encoded = base64.b64encode(body).decode()
        response = {"status": head["status"], "headers": headers, "body": encoded}
        return {"content": [], "structuredContent": response}


# The event loop holds its tasks only weakly.
_running: set[asyncio.Future[None]] = set()
