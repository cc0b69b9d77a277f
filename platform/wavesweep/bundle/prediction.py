"""A model's answer for one recording."""

from pydantic import BaseModel


class Prediction(BaseModel):
    label: str
    scores: dict[str, float]
    """By label; they sum to one."""
