"""The API's description, and a page made from it. FastAPI's own pages load scripts from a CDN."""

from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from jinja2 import ChainableUndefined, Environment, PackageLoader

from handrail.service.schemas import Problem

_PROBLEM = {
    "description": "An RFC 9457 problem document.",
    "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


def install(app: FastAPI) -> None:
    """Call this once every route is there."""
    templates = Environment(
        loader=PackageLoader("handrail.service"), autoescape=True, undefined=ChainableUndefined
    )

    @app.get("/docs", include_in_schema=False)
    def reference() -> HTMLResponse:
        return HTMLResponse(templates.get_template("reference.html").render(api=described))

    described = _with_problems(app.openapi())
    app.openapi = lambda: described  # type: ignore[method-assign]


def _with_problems(api: dict[str, Any]) -> dict[str, Any]:
    """In place of FastAPI's validation errors, which handrail never sends."""
    schemas = api["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema()
    for operation in (x for methods in api["paths"].values() for x in methods.values()):
        operation["responses"].pop("422", None)
        operation["responses"] |= {"4XX": _PROBLEM, "503": _PROBLEM}
    return api
