from contextlib import AbstractAsyncContextManager, nullcontext

from fastapi import FastAPI

from gateway.farm import Farm


def add_api(app: FastAPI, farm: Farm) -> AbstractAsyncContextManager[None]:
    return nullcontext()
