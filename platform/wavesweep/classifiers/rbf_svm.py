"""Kernel metric learning (Huh et al. 2021): `quantum_svm` without its circuit, and so its control."""

from pydantic import Field

from wavesweep.classifiers.kernel_svm import KernelConfig, KernelSvm, Values, code_width
from wavesweep.core.registry import register_classifier


class RbfSvmConfig(KernelConfig):
    gamma: Values = Field([0.01, 0.03, 0.1, 0.3])
    """In exp(−γ‖a − b‖²). Every value in a list is tried on one trained encoder, and validation data chooses."""


@register_classifier("rbf_svm")
class RbfSvm(KernelSvm):
    Config = RbfSvmConfig

    def __init__(self, config: RbfSvmConfig, code_shape: tuple[int, ...], classes: int) -> None:
        width = code_width("rbf_svm", code_shape)
        super().__init__(config, code_shape, classes, (width, width))
