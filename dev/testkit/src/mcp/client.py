"""The official SDK's client, which takes a request from each line of stdin."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def transport(where, token=None):
    if token is None:
        return StdioServerParameters(command=where, args=["mcp"])
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=None)
    return streamable_http_client(where, http_client=http)


async def overhear(message):
    method = getattr(message, "method", repr(message))
    if method != "notifications/progress":
        print("overheard", method)


async def progress(_done, _total, message):
    print("progress", message)


async def answer(client, request):
    if "list" in request:
        tools = (await client.list_tools()).tools
        result = [tool.model_dump(mode="json", by_alias=True) for tool in tools]
    elif "listen" in request:
        async with client.listen(tools_list_changed=True) as changes:
            print("listening")
            result = type(await changes.__anext__()).__name__
    else:
        tool, arguments = request["tool"], request["arguments"]
        called = await client.call_tool(tool, arguments, progress_callback=progress)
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
