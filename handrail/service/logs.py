"""The service's log: a JSON object a line, which never holds a person's words."""

import json
import logging
import traceback
from datetime import UTC, datetime

from handrail.audit.record import timestamp


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": timestamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            line |= fields_of(error)
        return json.dumps(line)


def fields_of(error: BaseException) -> dict[str, str]:
    """An exception's own message might quote a person, so only its kind and place are logged."""
    frames = traceback.extract_tb(error.__traceback__)
    place = "\n".join(f"{x.filename}:{x.lineno} in {x.name}" for x in frames)
    return {"error": type(error).__name__, "place": place}


def write_as_json() -> None:
    """To standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("handrail").setLevel(logging.INFO)
