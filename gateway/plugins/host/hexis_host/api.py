"""What a plugin's `register` is given."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from . import Json
from .routes import Routes
from .tools import RetryPolicy, Tool


class Api:
    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.routes = Routes()

    def register_tool(
        self,
        name: str,
        description: str,
        func: Callable[..., Any],
        input_schema: Json | None = None,
        tier: int = 1,
        retry_policy: Json | None = None,
        outward: bool = True,
        private: bool = False,
    ) -> None:
        schema = input_schema or {"type": "object", "properties": {}}
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise ValueError(f"a tool's name is 1 to 64 letters, digits, - and _, not {name!r}")
        if name in self.tools:
            raise ValueError(f"the tool {name} is registered twice")
        if not callable(func):
            raise TypeError(f"func of {name} must be a function, not {func!r}")
        if not isinstance(schema, dict) or schema.get("type", "object") != "object":
            raise TypeError(f'input_schema of {name} must be a dict whose "type" is "object"')
        if tier not in (1, 2):
            raise ValueError(f"tier of {name} must be 1 or 2, not {tier!r}")
        if not isinstance(outward, bool) or not isinstance(private, bool):
            raise TypeError(f"outward and private of {name} must be True or False")
        definition = {
            "name": name,
            "description": str(description),
            # Fails here, at the plugin's line, if it is not JSON.
            "inputSchema": json.loads(json.dumps(schema, allow_nan=False)),
            "_meta": {"tier": tier, "outward": outward, "private": private},
        }
        self.tools[name] = Tool(definition, func, RetryPolicy.parse(retry_policy))

    def register_router(self, router: Any, **options: Any) -> None:
        """The options are those of FastAPI's `include_router`, such as `tags` and `prefix`."""
        self.routes.include(router, options)
