"""A plugin whose tools each behave in one way."""

import asyncio
import os
import sys
import time
from pathlib import Path

VERSION = "first"
attempts = []


def register(api):
    print("A print while it loads")

    def tool(func, **options):
        api.register_tool(func.__name__, func.__doc__ or "", func, **options)

    def version(**_):
        print("A print in a call")
        os.system("echo A child that writes; cat")
        return {"ok": True, "result": VERSION}

    async def later(text="", **_):
        await asyncio.sleep(0)
        return text

    def patient(**_):
        (Path.home() / "waiting").write_text(f"{os.getpid()}\n")
        while not (Path.home() / "go").exists():
            time.sleep(0.02)
        return VERSION

    def flaky(**_):
        attempts.append(None)
        if len(attempts) < 3:
            raise ConnectionError("no route")
        return f"attempt {len(attempts)}"

    def wrong(**_):
        attempts.append(None)
        raise ValueError(f"wrong at attempt {len(attempts)}")

    def declined(**_):
        return {"ok": False, "error": "not today"}

    def leave(**_):
        sys.exit(3)

    def die(**_):
        os._exit(3)

    async def spin(**_):
        (Path.home() / "spinning").write_text(f"{os.getpid()}\n")
        while True:
            pass

    def forecast(**_):
        """Tomorrow's weather in a town."""

    for func in (version, patient, declined, leave, die, spin):
        tool(func)
    for func in (flaky, wrong):
        tool(func, retry_policy={"max": 3, "backoff": 0.01, "on": ["network", "timeout"]})
    text = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    tool(later, input_schema=text)
    tool(forecast, tier=2)
