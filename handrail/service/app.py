"""The web application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from handrail import __version__
from handrail.service import completions, page, problems, reference, review, sessions
from handrail.service.access import Access
from handrail.service.guard import Guard
from handrail.service.handoff import delivering
from handrail.service.metrics import Metrics
from handrail.service.tally import Tally
from handrail.service.turns import Turns
from handrail.storage import chain
from handrail.storage.desk import Desk
from handrail.storage.housekeeping import housekeeping


def create_app(desk: Desk) -> FastAPI:
    settings, crisis_lines = desk.assembly.settings, desk.assembly.crisis_lines()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with housekeeping(desk.store, settings), delivering(desk):
            yield
        desk.store.database.close()

    app = FastAPI(
        title="handrail",
        description="Each message is screened for risk, answered and recorded.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    access, metrics = Access(desk.store, settings, crisis_lines), Metrics(desk)
    problems.install(app, crisis_lines)
    # The last to be added is the first to see a request.
    app.add_middleware(Guard, settings, access)
    if settings.allowed_origins:
        app.add_middleware(CORSMiddleware, settings.allowed_origins, ["*"], ["*"])
    app.add_middleware(Tally, metrics)
    app.include_router(sessions.routes(desk, access, turns := Turns(metrics)))
    app.include_router(completions.routes(desk, access, turns))
    app.include_router(page.routes(desk.assembly))
    app.include_router(review.routes(desk.store))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/healthz")
    async def alive() -> dict[str, str]:
        """While the process runs."""
        return {"status": "alive"}

    @app.get("/readyz")
    def ready() -> dict[str, str]:
        """Once the models are loaded, and while the database can be read."""
        with desk.store.database.reading() as connection:
            chain.head(connection)
        return {"status": "ready"}

    @app.get("/metrics", dependencies=[Depends(access.operator)], response_class=PlainTextResponse)
    def read_metrics() -> PlainTextResponse:
        """For Prometheus. The key is an operator's."""
        return PlainTextResponse(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    reference.install(app)
    return app
