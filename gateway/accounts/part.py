from contextlib import nullcontext

from starlette.datastructures import Headers

from gateway.caller import CURRENT, OPERATOR


def add_accounts(app, farm):
    def guard(app):
        async def call(scope, receive, send):
            if (
                scope["type"] != "lifespan"
                and Headers(scope=scope).get("authorization") == f"Bearer {farm.settings.api_key}"
            ):
                CURRENT.set(OPERATOR)
            await app(scope, receive, send)

        return call

    app.add_middleware(guard)
    return nullcontext()
