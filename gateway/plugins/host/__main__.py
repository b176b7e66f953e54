"""Runs one plugin as an MCP server on stdio. The arguments are its file, and a file for its source."""

import sys
from pathlib import Path

from hexis_host.wire import serve

serve(Path(sys.argv[1]), Path(sys.argv[2]))
