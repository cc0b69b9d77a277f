"""The base of every group of settings that a user can write."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    # A misspelt key, or `true` where a number belongs, must fail before it wastes a search.
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate as JSON, where strict mode still lets a list fill a tuple."""
        return cls.model_validate_json(json.dumps(values))
