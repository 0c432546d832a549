from contextlib import AbstractAsyncContextManager, nullcontext

from fastapi import FastAPI

from gateway.farm import Farm


def add_fronts(app: FastAPI, farm: Farm, describe: object) -> AbstractAsyncContextManager[None]:
    return nullcontext()
