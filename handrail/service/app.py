"""The web application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from handrail import __version__
from handrail.service import page, problems, review, sessions
from handrail.service.guard import Guard
from handrail.service.handoff import delivering
from handrail.storage import chain
from handrail.storage.desk import Desk
from handrail.storage.housekeeping import housekeeping


def create_app(desk: Desk) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with housekeeping(desk.store, desk.assembly.settings), delivering(desk):
            yield
        desk.store.database.close()

    # FastAPI's own documentation pages load scripts from a CDN.
    app = FastAPI(
        title="handrail", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan
    )
    problems.install(app, desk.assembly.crisis_lines())
    app.add_middleware(Guard)
    app.include_router(sessions.routes(desk))
    app.include_router(page.routes(desk.assembly))
    app.include_router(review.routes(desk.store))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/readyz")
    def ready() -> dict[str, str]:
        with desk.store.database.reading() as connection:
            chain.head(connection)
        return {"status": "ready"}

    return app
