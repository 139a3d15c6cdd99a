"""The chat page. Its crisis lines are part of the page, so they show without the API."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from handrail.assembly import Assembly
from handrail.content import load_languages
from handrail.dialogue.crisis.lines import LineKind
from handrail.dialogue.turn import MAX_MESSAGE_CHARACTERS
from handrail.frozen import Frozen

_HELP_NOW = (LineKind.EMERGENCY, LineKind.SUICIDE, LineKind.TEXT)


class Words(Frozen):
    name: str
    page: dict[str, str]
    script: dict[str, str]


def routes(assembly: Assembly) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    languages = load_languages(Path(__file__).with_name("words"), Words)
    environment = Environment(
        loader=PackageLoader("handrail.service"), autoescape=True, undefined=StrictUndefined
    )
    directory = assembly.directory
    lines = {
        region: [line for kind in _HELP_NOW for line in directory.find(region, kind)]
        for region in ["", *directory.regions]
    }

    @router.get("/")
    def chat_page(request: Request, lang: str = "") -> HTMLResponse:
        wanted = (lang, request.headers.get("accept-language", "")[:2], assembly.settings.language)
        language = next(code for code in wanted if code in languages)
        page = environment.get_template("chat.html").render(
            language=language,
            languages=languages,
            words=languages[language].page,
            script_words=languages[language].script,
            lines=lines,
            region=assembly.settings.region or "",
            limit=MAX_MESSAGE_CHARACTERS,
        )
        return HTMLResponse(page)

    return router
