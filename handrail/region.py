"""A country, by its two-letter ISO 3166 code."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints


def _standard(code: str) -> str:
    return "GB" if code.upper() == "UK" else code.upper()


Region = Annotated[str, StringConstraints(pattern="^[A-Za-z]{2}$"), AfterValidator(_standard)]
