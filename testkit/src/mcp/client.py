"""The official SDK's client, which takes a request from each line of stdin."""

import asyncio
import json
import sys

import httpx2
from mcp.client.streamable_http import streamable_http_client

from mcp import Client, StdioServerParameters


def transport(where, token=None):
    if token is None:
        return StdioServerParameters(command=where, args=["mcp"])
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=None)
    return streamable_http_client(where, http_client=http)


async def overhear(message):
    print("overheard", getattr(message, "method", repr(message)))


async def answer(client, request):
    if "list" in request:
        result = [tool.name for tool in (await client.list_tools()).tools]
    else:
        called = await client.call_tool(request["tool"], request["arguments"])
        result = called.model_dump(mode="json", by_alias=True)
    print("answer", request["id"], json.dumps(result))


async def main(mode, *where):
    client = Client(transport(*where), mode=mode, message_handler=overhear)
    async with client, asyncio.TaskGroup() as group:
        tasks = {}
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            if "cancel" in request:
                tasks[request["cancel"]].cancel()
            else:
                tasks[request["id"]] = group.create_task(answer(client, request))


asyncio.run(main(*sys.argv[1:]))
