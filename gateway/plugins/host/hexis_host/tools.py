"""Calls a plugin's function, and again where its retry policy says so."""

from __future__ import annotations

import asyncio
import inspect
import json
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from . import Json

# What marks a failure as being of a kind, in the names of its classes or the text of a result.
SIGNS = {
    "network": ("connect", "network", "gaierror", "urlerror", "unreachable", "remoteprotocol"),
    "timeout": ("timeout", "timed out"),
}


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 1
    backoff: float = 0
    signs: tuple[str, ...] = ()

    @staticmethod
    def parse(written: Json | None) -> RetryPolicy:
        if not written:
            return RetryPolicy()
        unknown = set(written) - {"max", "backoff", "on"}
        if unknown:
            raise ValueError(f"retry_policy takes max, backoff and on, not {min(unknown)!r}")
        kinds = written.get("on", list(SIGNS))
        kinds = [kinds] if isinstance(kinds, str) else kinds
        signs = tuple(sign for kind in kinds for sign in SIGNS.get(kind, (kind.lower(),)))
        attempts, backoff = int(written.get("max", 3)), float(written.get("backoff", 2))
        return RetryPolicy(attempts, backoff, signs)

    def covers(self, failure: str) -> bool:
        return any(sign in failure.lower() for sign in self.signs)


@dataclass(frozen=True)
class Tool:
    definition: Json
    func: Callable[..., Any]
    retry: RetryPolicy

    async def call(self, arguments: Json) -> Json:
        """An MCP result, or the last attempt's exception."""
        attempt = 1
        while True:
            is_last = attempt >= self.retry.attempts
            try:
                value = await self._attempt(arguments)
            except Exception as error:
                if is_last or not self.retry.covers(" ".join(_class_names(error))):
                    raise
            else:
                failed = isinstance(value, dict) and not value.get("ok", not value.get("error"))
                if is_last or not failed or not self.retry.covers(str(value.get("error"))):
                    return result(_text(value), failed)
            await asyncio.sleep(self.retry.backoff * 2 ** (attempt - 1))
            attempt += 1

    async def _attempt(self, arguments: Json) -> Any:
        if inspect.iscoroutinefunction(self.func):
            return await self.func(**arguments)
        # Not a pool, whose few threads a handful of slow calls would take.
        done: Future[Any] = Future()

        def run() -> None:
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(self.func(**arguments))
                except StopIteration as error:  # An asyncio future cannot hold one.
                    done.set_exception(
                        RuntimeError("StopIteration").with_traceback(error.__traceback__)
                    )
                except BaseException:  # noqa: BLE001
                    done.set_exception(sys.exc_info()[1])

        threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
        value = await asyncio.wrap_future(done)
        return await value if inspect.isawaitable(value) else value


def result(text: str, failed: bool) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _class_names(error: BaseException) -> Iterator[str]:
    """Libraries wrap the cause in classes of their own, which the host cannot import."""
    for cause in (error, error.__cause__, getattr(error, "reason", None)):
        names = [kind.__name__ for kind in type(cause).__mro__]
        # A status is an answer, though urllib makes it a URLError.
        if "HTTPError" not in names or "URLError" not in names:
            yield from names
