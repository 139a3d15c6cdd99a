"""Where one installation keeps its things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from handrail.files import expanded


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls) -> Self:
        named = os.environ.get("HANDRAIL_HOME")
        return cls(expanded(named) if named else platformdirs.user_data_path("handrail"))

    @property
    def settings(self) -> Path:
        return self.root / "handrail.toml"

    @property
    def database(self) -> Path:
        return self.root / "handrail.db"

    @property
    def moved(self) -> Path:
        """Names the server that holds the database, if one does."""
        return self.root / "moved-to.txt"

    @property
    def storage_key(self) -> Path:
        return self.root / "keys" / "storage.key"

    @property
    def index(self) -> Path:
        return self.root / "index"

    def qualification(self, model: str) -> Path:
        return self.root / "qualifications" / f"{model}.json"

    def calibration(self, judge: str) -> Path:
        return self.root / "calibrations" / judge


def cache_folder() -> Path:
    """Models and whatever else can be made again. All homes share it."""
    return platformdirs.user_cache_path("handrail")
