"""Loading the data files that stand beside the code, one for each language."""

import re
import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from handrail.decoding import decode, read_bytes
from handrail.errors import InputError, NotReadyError, describe

Content = TypeVar("Content", bound=BaseModel)


def load_file(path: Path, schema: type[Content]) -> Content:
    try:
        return schema.model_validate(tomllib.loads(decode(read_bytes(path), path)))
    except ValidationError as error:
        raise NotReadyError(f"{path} is not valid: {describe(error)}") from None
    except InputError as error:
        raise NotReadyError(str(error)) from None
    except (OSError, OverflowError, RecursionError, ValueError, re.error) as error:
        raise NotReadyError(f"{path} cannot be read: {error}") from None


def load_languages(folder: Path, schema: type[Content]) -> dict[str, Content]:
    """Read `en.toml`, `zh.toml` and so on, by language code."""
    return {path.stem: load_file(path, schema) for path in sorted(folder.glob("*.toml"))}
