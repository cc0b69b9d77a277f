"""A model's answer for one recording."""

from pydantic import BaseModel


class Prediction(BaseModel):
    label: str
    """By the model's threshold, where it has one. So it may be `none`, or not the class with the highest score."""
    scores: dict[str, float]
    """By label; they sum to one."""
