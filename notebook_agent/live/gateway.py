"""A kernel on another machine, reached through Jupyter Server's gateway client."""

from __future__ import annotations

import asyncio
import json
from queue import Empty
from typing import Any

from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from jupyter_server.gateway.gateway_client import GatewayClient
from jupyter_server.utils import url_escape, url_path_join
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClientConnection, WebSocketClosedError, websocket_connect

from ..errors import KernelUnavailable
from .history import History
from .kernel import LiveKernel, Message

_LOST = "The connection to the kernel's gateway was lost. Reconnect to the kernel, then try again."
_MAX_MESSAGE = 256 * 2**20


class GatewayKernel(LiveKernel):
    """The stock gateway kernel client sends no token with its websocket, so this has its own."""

    def __init__(self, manager: Any, history: History | None = None, language: str = "") -> None:
        super().__init__(manager, history)
        self._language = language

    @property
    def language(self) -> str:
        return self._language or "python"

    async def _connect(self) -> Any:
        if not self._client or self._client.lost:
            gateway, session = GatewayClient.instance(), Session()
            kernel = url_escape(str(self.manager.kernel_id))
            url = url_path_join(gateway.ws_url or "", gateway.kernels_endpoint, kernel, "channels")
            arguments = gateway.load_connection_args()
            request = HTTPRequest(f"{url}?session_id={session.session}", **arguments)
            try:
                socket = await websocket_connect(request, max_message_size=_MAX_MESSAGE)
            except (OSError, HTTPClientError) as error:
                raise KernelUnavailable(
                    f"The kernel's gateway cannot be reached ({error}). Check it, then try again."
                ) from None
            self._client = _Client(socket, session)
        return self._client


class _Client:
    """As much of a kernel client as `LiveKernel` uses."""

    subscribed = True  # The gateway subscribes to outputs before it reads our first request.

    def __init__(self, socket: WebSocketClientConnection, session: Session) -> None:
        self.session = session
        self.shell_channel = _Channel(self)
        self.iopub_channel = _Channel(self)
        self._socket = socket
        self._request = ""
        self._reading = asyncio.create_task(self._read())

    @property
    def lost(self) -> bool:
        return self._reading.done()

    def send(self, message: Message) -> None:
        self._request = message["msg_id"]
        self.iopub_channel.queue = asyncio.Queue()
        try:
            text = json.dumps({**message, "channel": "shell"}, default=json_default)
            self._socket.write_message(text)
        except WebSocketClosedError:
            raise KernelUnavailable(_LOST) from None

    def stop_channels(self) -> None:
        self._reading.cancel()
        self._socket.close()

    async def _read(self) -> None:
        while (text := await self._socket.read_message()) is not None:
            if isinstance(text, bytes):  # Only widgets' buffers come as bytes.
                continue
            message = json.loads(text)
            if message["content"].get("execution_state") in ("restarting", "dead"):
                break
            if message["parent_header"].get("msg_id") == self._request:
                channel = (
                    self.shell_channel if message["channel"] == "shell" else self.iopub_channel
                )
                channel.queue.put_nowait(message)
        self._socket.close()


class _Channel:
    def __init__(self, client: _Client) -> None:
        self.queue: asyncio.Queue[Message] = asyncio.Queue()
        self.send = client.send
        self._client = client

    async def get_msg(self, timeout: float) -> Message:
        try:
            async with asyncio.timeout(timeout):
                return await self.queue.get()
        except TimeoutError:
            if self._client.lost:
                raise KernelUnavailable(_LOST) from None
            raise Empty from None
