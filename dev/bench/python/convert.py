"""Converts the named files with markitdown, and prints the seconds that took and the texts."""

import json
import sys
import time

from markitdown import MarkItDown, MarkItDownException

converter = MarkItDown()


def convert(path: str) -> str:
    try:
        return str(converter.convert(path).text_content)
    except MarkItDownException:
        return ""


began = time.perf_counter()
texts = [convert(path) for path in sys.argv[1:]]
json.dump([time.perf_counter() - began, texts], sys.stdout)
