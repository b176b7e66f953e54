"""The SMTP server that Dovecot hands mail on to. It keeps each mail, with its envelope, in a file."""

import asyncio
import json
import sys
import time
from pathlib import Path

from aiosmtpd.smtp import SMTP


class Sink:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        draft = Path("delivered", str(time.time_ns()))
        draft.write_text(json.dumps({"to": envelope.rcpt_tos, "mail": envelope.content.decode()}))
        draft.rename(draft.with_suffix(".json"))
        # It has the mail, and never says so.
        if any(address.startswith("silent@") for address in envelope.rcpt_tos):
            await asyncio.Event().wait()
        return "250 OK"


async def main():
    Path("delivered").mkdir()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(
        lambda: SMTP(Sink(), hostname="sink"), sys.argv[1], int(sys.argv[2])
    )
    await server.serve_forever()


asyncio.run(main())
