"""The part of MCP that the gateway speaks to a plugin: JSON-RPC, one message a line."""

from __future__ import annotations

import asyncio
import faulthandler
import inspect
import json
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import BinaryIO, NoReturn

from . import Json
from .api import Api
from .loader import Source
from .tools import result

# The code of an error that is the plugin's own.
FAILED = 1
# In seconds. Just before the gateway gives up on a load, the log gets the line that it hangs in.
LOAD_PATIENCE = 19


class Host:
    def __init__(self, source: Source, output: BinaryIO) -> None:
        self._source, self._output = source, output
        self._api = Api()
        self._load_error: str | None = None
        self._fix: str | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._loaded = False
        self.loop = asyncio.new_event_loop()

    def load(self) -> None:
        """With no loop running, so that a plugin may use `asyncio.run` as it loads."""
        faulthandler.dump_traceback_later(LOAD_PATIENCE)
        try:
            asyncio.set_event_loop(self.loop)
            register = getattr(self._source.load(), "register", None)
            if not callable(register):
                raise TypeError("it has no function register(api)")
            asyncio.set_event_loop(self.loop)
            registered = register(self._api)
            if inspect.isawaitable(registered):
                self.loop.run_until_complete(registered)
            self.loop.run_until_complete(self._api.routes.start())
            self._source.keep()
        except BaseException as error:  # noqa: BLE001
            self._load_error, self._fix = self._source.explain(error), self._source.fix(error)
        faulthandler.cancel_dump_traceback_later()
        asyncio.set_event_loop(self.loop)
        self._loaded = True

    def take(self, request: Json) -> None:
        if not self._loaded:
            self.loop.call_later(0.01, self.take, request)
        # A notification needs nothing: after a cancel, the gateway replaces this process.
        elif "id" in request:
            task = self.loop.create_task(self._answer(request))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _answer(self, request: Json) -> None:
        answer: Json = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            answer["result"] = await self._perform(request["method"], request.get("params") or {})
        except Exception as error:  # noqa: BLE001
            answer["error"] = {"code": FAILED, "message": str(error), "data": {"fix": self._fix}}
        line = json.dumps(answer, ensure_ascii=False) + "\n"
        # A file's name can hold half a surrogate pair, which is not UTF-8.
        self._output.write(line.encode(errors="replace"))
        self._output.flush()

    async def _perform(self, method: str, params: Json) -> Json:
        if self._load_error:
            raise RuntimeError(self._load_error)
        if method == "initialize":
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "hexis-plugin", "version": "1"},
            }
        if method == "tools/list":
            tools = [tool.definition for tool in self._api.tools.values()]
            return {"tools": tools + self._api.routes.definitions()}
        tool = self._api.tools.get(params["name"])
        if tool is None:
            return await self._api.routes.serve(params["arguments"])
        try:
            return await tool.call(params["arguments"])
        except BaseException as error:  # noqa: BLE001
            traceback.print_exc()
            return result(self._source.explain(error), failed=True)


def serve(file: Path, kept: Path) -> NoReturn:
    # The plugin, and whatever it starts, reads nothing and prints to the log.
    requests, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    del sys.argv[1:]
    host = Host(Source(file, kept), output)

    def read() -> None:
        try:
            for line in requests:
                host.loop.call_soon_threadsafe(host.take, json.loads(line))
        finally:
            # The gateway has gone, and no thread of the plugin's may keep this process alive.
            os._exit(0)

    threading.Thread(target=read, daemon=True).start()
    host.load()
    try:
        host.loop.run_forever()
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
    os._exit(1)
