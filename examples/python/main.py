"""Usage: main.py read URL | login URL USER | task URL"""

import asyncio
import os
import sys
from typing import TYPE_CHECKING

import grpc
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Value
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from browserd.v1.browser_pb2_grpc import BrowserStub
from browserd.v1.command_pb2 import CommandRequest, CommandResponse, Include
from browserd.v1.common_pb2 import FORMAT_MARKDOWN, FORMAT_TEXT
from browserd.v1.execute_pb2 import RUN_STATUS_COMPLETED, ExecuteRequest
from browserd.v1.interaction_pb2 import Fill, Press
from browserd.v1.navigation_pb2 import Navigate
from browserd.v1.read_pb2 import ReadRequest

if TYPE_CHECKING:
    from browserd.v1.browser_pb2_grpc import BrowserAsyncStub

KEY = os.environ.get("BROWSERD_API_KEY")
METADATA = (("authorization", f"Bearer {KEY}"),) if KEY else ()


class Failure(Exception):
    pass


def code_of(error: grpc.aio.AioRpcError) -> str:
    """browserd's code, or gRPC's own if the server was not reached."""
    info = ErrorInfo()
    status = rpc_status.from_call(error)  # type: ignore[arg-type]
    return info.reason if status and any(detail.Unpack(info) for detail in status.details) else error.code().name


async def read(browser: "BrowserAsyncStub", url: str) -> None:
    try:
        page = await browser.Read(ReadRequest(url=url, format=FORMAT_MARKDOWN), metadata=METADATA)
    except grpc.aio.AioRpcError as error:
        if code_of(error) == "blocked_private_host":
            raise Failure("That host is private. Start the server with --allow-private-host.") from error
        raise
    print(page.content)


async def login(browser: "BrowserAsyncStub", url: str, user: str) -> None:
    # With no session key, the session is this stream's own, and ends with it.
    stream = browser.Command(metadata=METADATA)

    async def send(request: CommandRequest) -> CommandResponse:
        await stream.write(request)
        reply = await stream.read()
        assert isinstance(reply, CommandResponse)
        if reply.code:
            raise Failure(f"{reply.code}: {reply.error}")
        return reply

    await send(CommandRequest(navigate=Navigate(url=url)))
    await send(CommandRequest(fill=Fill(selector="[autocomplete=username]", text=user)))
    await send(CommandRequest(fill=Fill(selector="[type=password]", text=os.environ["PASSWORD"])))
    reply = await send(CommandRequest(press=Press(key="Enter"), include=Include(settle=True, content=FORMAT_TEXT)))
    print(reply.included.content.content)
    await stream.done_writing()


async def task(browser: "BrowserAsyncStub", url: str) -> None:
    schema = {
        "type": "object",
        "properties": {"plan": {"type": "string"}, "price": {"type": "number"}},
        "required": ["plan", "price"],
    }
    request = ExecuteRequest(task="Find the cheapest paid plan.", start_url=url, schema=ParseDict(schema, Value()))
    async for event in browser.StreamExecute(request, metadata=METADATA):
        if event.HasField("step"):
            print(f"{event.step.step}. {event.step.action}", file=sys.stderr)
        elif event.HasField("result"):
            if event.result.status != RUN_STATUS_COMPLETED:
                raise Failure(f"{event.result.code or 'stopped'}: {event.result.error}")
            output = MessageToDict(event.result.output)
            print(f"{output['plan']} costs {output['price']:g}")


async def main(arguments: list[str]) -> None:
    async with grpc.aio.insecure_channel(os.environ.get("BROWSERD_SERVER", "127.0.0.1:7300")) as channel:
        browser = BrowserStub(channel)
        match arguments:
            case ["read", url]:
                await read(browser, url)
            case ["login", url, user]:
                await login(browser, url, user)
            case ["task", url]:
                await task(browser, url)
            case _:
                raise Failure(__doc__)


if __name__ == "__main__":
    try:
        asyncio.run(main(sys.argv[1:]))
    except grpc.aio.AioRpcError as error:
        sys.exit(f"{code_of(error)}: {error.details()}")
    except Failure as error:
        sys.exit(str(error))
