"""A real Jupyter server in this process, a real gateway beside it, and a page's websocket."""

import asyncio
import json
import logging
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import psutil
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from jupyter_server.gateway.gateway_client import GatewayClient
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.base import (
    deserialize_msg_from_ws_v1,
    serialize_msg_to_ws_v1,
)
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.websocket import websocket_connect
from traitlets.config import Config

from notebook_agent.server.kernels import Kernels

BINARY = "v1.kernel.websocket.jupyter.org"
TOKEN = "a-token-for-this-test"


@asynccontextmanager
async def serve(folder, **config):
    """A server, with `.kernels` watching it."""
    GatewayClient.clear_instance()
    config = Config({"IdentityProvider": {"token": TOKEN}, **config})
    app = ServerApp(config=config, root_dir=str(folder), log_level=logging.CRITICAL)
    app.init_signal = lambda: None
    app.initialize(argv=[], find_extensions=False, new_httpserver=False)
    (listener,) = bind_sockets(0, "127.0.0.1")
    http = HTTPServer(app.web_app)
    http.add_socket(listener)
    app.address = f"127.0.0.1:{listener.getsockname()[1]}"
    app.kernels = Kernels(app)
    try:
        yield app
    finally:
        await app.kernels.close()
        http.stop()
        await app.kernel_manager.shutdown_all(now=True)
        GatewayClient.clear_instance()


@asynccontextmanager
async def gateway(folder):
    """A Kernel Gateway that wants a token. Gives the configuration of a server that uses it."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = {"ip": "127.0.0.1", "port": port, "port_retries": 0, "auth_token": TOKEN}
    flags = [f"--KernelGatewayApp.{name}={value}" for name, value in options.items()]
    process = subprocess.Popen(
        [sys.executable, "-m", "kernel_gateway", *flags],
        cwd=folder,
        env={
            **os.environ,
            "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"],
        },
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while True:
            assert process.poll() is None, "the gateway did not start"
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            await asyncio.sleep(0.2)
        yield {"GatewayClient": {"url": f"http://127.0.0.1:{port}", "auth_token": TOKEN}}
    finally:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
        process.wait()


class Page:
    """Talks to a kernel as JupyterLab does."""

    @classmethod
    async def open(cls, app, kernel_id, protocol=BINARY):
        page = cls()
        page.session = Session()
        query = f"token={TOKEN}&session_id={page.session.session}"
        url = f"ws://{app.address}/api/kernels/{kernel_id}/channels?{query}"
        page.socket = await websocket_connect(url, subprotocols=[protocol] if protocol else None)
        page.binary = page.socket.selected_subprotocol == BINARY
        await page.wait(page.send("kernel_info_request", {}), "kernel_info_reply")
        return page

    def send(self, kind, content, metadata=None):
        message = self.session.msg(kind, content, metadata=metadata)
        if self.binary:
            data = serialize_msg_to_ws_v1(message, "shell", self.session.pack)
        else:
            data = json.dumps({**message, "channel": "shell"}, default=json_default)
        self.socket.write_message(data, binary=self.binary)
        return message["msg_id"]

    def start(self, code, cell_id=None, **options):
        content = {"code": code, "silent": False, "store_history": True, "allow_stdin": False}
        content |= {"user_expressions": {}, "stop_on_error": True, **options}
        return self.send("execute_request", content, {"cellId": cell_id} if cell_id else {})

    async def wait(self, request, kind="execute_reply"):
        while True:
            data = await self.socket.read_message()
            if self.binary:
                header, parent, _, content = map(json.loads, deserialize_msg_from_ws_v1(data)[1])
            else:
                header, parent, content = map(
                    json.loads(data).get, ("header", "parent_header", "content")
                )
            if header["msg_type"] == kind and parent.get("msg_id") == request:
                return content

    async def run(self, code, cell_id=None, **options):
        return await self.wait(self.start(code, cell_id, **options))

    def close(self):
        self.socket.close()
