"""The host of a Hexis plugin. It needs Python 3.9, and only the standard library."""

from typing import Any

Json = dict[str, Any]
