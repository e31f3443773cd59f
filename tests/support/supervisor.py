"""A stand-in for Home Assistant's Supervisor: `with Supervisor(address) as supervisor`."""

import socket
from contextlib import ExitStack, asynccontextmanager

from aiohttp import web

from tests.support.page import entered

TOKEN = "the-app's-token"


def user(id, group="system-users", *, owner=False, active=True):
    return {"id": id, "is_owner": owner, "is_active": active, "group_ids": [group]}


class Supervisor:
    def __init__(self, address=("127.0.0.1", 0)):
        self.broker = None
        """What the broker's app provides: `host`, `port`, `ssl`, `username` and `password`."""
        self.announced = {}
        """By uuid."""
        self.withdrawals = 0
        self.blueprints = []
        """The commands that saved one."""
        self.users = [
            user("admin", "system-admin"),
            user("child"),
            user("former", "system-admin", active=False),
        ]
        self._listener = socket.create_server(address)
        self.url = "http://{}:{}".format(*self._listener.getsockname())
        self._running = ExitStack()

    def __enter__(self):
        self._running.enter_context(self._listener)
        self._running.enter_context(entered(self._serving()))
        return self

    def __exit__(self, *_):
        self._running.close()

    def offer(self, broker):
        """Provide one of the tests' brokers, as its app would."""
        login = {"username": "kinfolk", "password": broker.password} if broker.password else {}
        self.broker = {"host": "127.0.0.1", "port": broker.port, "ssl": False} | login

    @asynccontextmanager
    async def _serving(self):
        app = web.Application(middlewares=[_with_token])
        app.router.add_get("/services/mqtt", self._mqtt)
        app.router.add_post("/discovery", self._announce)
        app.router.add_delete("/discovery/{uuid}", self._withdraw)
        app.router.add_get("/core/websocket", self._core)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        yield
        await runner.cleanup()

    async def _mqtt(self, request):
        return _ok(self.broker) if self.broker else _error("Service not enabled")

    async def _announce(self, request):
        """An app's later announcement of a service replaces its earlier one."""
        body = await request.json()
        self.announced[uuid := body["service"].encode().hex()] = body
        return _ok({"uuid": uuid})

    async def _withdraw(self, request):
        gone = self.announced.pop(request.match_info["uuid"], None)
        self.withdrawals += bool(gone)
        return _ok({}) if gone else _error("Discovery message not found", 404)

    async def _core(self, request):
        await (app := web.WebSocketResponse()).prepare(request)
        await app.send_json({"type": "auth_required"})
        known = (await app.receive_json()).get("access_token") == TOKEN
        await app.send_json({"type": "auth_ok" if known else "auth_invalid"})
        async for message in app:
            asked = message.json()
            answers = {"config/auth/list": self.users, "blueprint/save": {}}
            if (success := known and asked["type"] in answers) and "yaml" in asked:
                self.blueprints.append(asked)
            result = (
                {"result": answers[asked["type"]]}
                if success
                else {"error": {"message": "Unknown."}}
            )
            await app.send_json({"id": asked["id"], "type": "result", "success": success} | result)
        return app


@web.middleware
async def _with_token(request, handler):
    if request.headers.get("Authorization") != f"Bearer {TOKEN}":
        raise web.HTTPUnauthorized
    return await handler(request)


def _ok(data):
    return web.json_response({"result": "ok", "data": data})


def _error(message, status=400):
    return web.json_response({"result": "error", "message": message}, status=status)
