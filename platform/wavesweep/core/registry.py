"""Find an encoder or a classifier by the name that a study gives it."""

from collections.abc import Callable

from wavesweep.core.classifier import Classifier
from wavesweep.core.encoder import Encoder
from wavesweep.core.errors import InputError, suggest


class Registry[Component: (Encoder, Classifier)](dict[str, type[Component]]):
    def __init__(self, role: str) -> None:
        self.role = role

    def __missing__(self, kind: str) -> type[Component]:
        raise InputError(f"There is no {self.role} named {kind!r}. {suggest(kind, self)}")

    def register[Registered: type](self, kind: str) -> Callable[[Registered], Registered]:
        def add(component: Registered) -> Registered:
            # A user's own component may replace itself: its file is run again after an edit.
            if kind in self and self[kind].__module__.startswith("wavesweep."):
                raise InputError(f"The {self.role} name {kind!r} is built in; choose another.")
            self[kind] = component
            return component

        return add


ENCODERS: Registry[Encoder] = Registry("encoder")
CLASSIFIERS: Registry[Classifier] = Registry("classifier")
register_encoder = ENCODERS.register
register_classifier = CLASSIFIERS.register
