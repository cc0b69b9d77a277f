"""One file per classifier. Importing a file here registers it."""

from wavesweep.classifiers import (
    bc_resnet,
    efficientnet,
    logistic,
    lstm,
    matchboxnet,
    mixnet,
    mlp,
    mobilenet,
    res8,
    shufflenet,
    squeezenet,
    tc_resnet,
)

__all__ = [
    "bc_resnet",
    "efficientnet",
    "logistic",
    "lstm",
    "matchboxnet",
    "mixnet",
    "mlp",
    "mobilenet",
    "res8",
    "shufflenet",
    "squeezenet",
    "tc_resnet",
]
