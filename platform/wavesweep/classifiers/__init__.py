"""One file per classifier. Importing a file here registers it."""

from wavesweep.classifiers import (
    attention_rnn,
    bc_resnet,
    efficientnet,
    logistic,
    lstm,
    matchboxnet,
    mixnet,
    mlp,
    mobilenet,
    quantum_svm,
    rbf_svm,
    res8,
    shufflenet,
    squeezenet,
    svm,
    tc_resnet,
)

__all__ = [
    "attention_rnn",
    "bc_resnet",
    "efficientnet",
    "logistic",
    "lstm",
    "matchboxnet",
    "mixnet",
    "mlp",
    "mobilenet",
    "quantum_svm",
    "rbf_svm",
    "res8",
    "shufflenet",
    "squeezenet",
    "svm",
    "tc_resnet",
]
