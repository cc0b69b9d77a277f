"""Quantum kernel learning (Yang et al. 2023): a code of d numbers drives a circuit of d + 1 qubits."""

from typing import Literal, Self

import torch
from pydantic import Field, PositiveFloat, field_validator, model_validator
from torch import Tensor

from wavesweep.classifiers.kernel_svm import KernelConfig, KernelSvm, Values, code_width
from wavesweep.core.classifier import Workload
from wavesweep.core.errors import IncompatibleError, suggest
from wavesweep.core.registry import register_classifier
from wavesweep.quantum.circuit import Circuit, Runner, hamiltonian_evolution, random_angles
from wavesweep.quantum.pennylane_device import PennyLaneDevice, installed_devices
from wavesweep.quantum.simulator import Simulator, kept_bytes, state_bytes

SIMULATOR = "torch"
MOST_QUBITS = 40
STATES_IN_FLIGHT = 6


class QuantumSvmConfig(KernelConfig):
    kernel: Literal["gaussian", "linear"] = "gaussian"
    """`gaussian` compares each qubit's ⟨X⟩, ⟨Y⟩ and ⟨Z⟩. `linear` is the squared overlap of whole states."""
    gamma: Values = Field([0.1, 0.3, 1.0, 3.0])
    """Of the Gaussian kernel. Every value in a list is tried on one trained encoder, and validation data chooses."""
    scale: PositiveFloat = 0.03
    """Multiplies the code. Too small a scale makes the kernel a constant, and too large a one the identity."""
    steps: int = Field(10, ge=1, le=1000)
    """Trotter steps."""
    device: str = SIMULATOR
    """Runs the circuit for the SVM and for scores: `torch`, or a PennyLane device such as `lightning.qubit`."""
    training_device: str = SIMULATOR
    """Runs the circuit while the encoder trains."""
    shots: int | None = Field(None, ge=1, le=10**7)
    """Estimate each projection from this many measurements on `device`. By default they are exact."""

    @field_validator("device", "training_device")
    @classmethod
    def installed(cls, name: str) -> str:
        if name != SIMULATOR and name not in (names := installed_devices()):
            raise ValueError(f"no installed device is named {name!r}. {suggest(name, [SIMULATOR, *names])[:-1]}")
        return name

    @model_validator(mode="after")
    def measurable(self) -> Self:
        if self.shots and self.device == SIMULATOR:
            raise ValueError("shots need a PennyLane device; set device to lightning.qubit")
        if self.shots and self.kernel == "linear":
            raise ValueError("with shots, the linear kernel would need a circuit for every pair; use the gaussian one")
        return self


def runner(device: str, shots: int | None = None) -> Runner:
    is_exact_export = torch.compiler.is_exporting() and not shots
    return Simulator() if device == SIMULATOR or is_exact_export else PennyLaneDevice(device, shots)


@register_classifier("quantum_svm")
class QuantumSvm(KernelSvm):
    Config = QuantumSvmConfig
    config: QuantumSvmConfig
    angles: Tensor
    gamma_factor = 0.5  # the distance between density matrices, squared, is half that between their projections

    def __init__(self, config: QuantumSvmConfig, code_shape: tuple[int, ...], classes: int) -> None:
        qubits = code_width("quantum_svm", code_shape) + 1
        if qubits > MOST_QUBITS:
            raise IncompatibleError(
                f"A code of {qubits - 1:,} numbers needs {qubits:,} qubits, and 2^{qubits + 3} bytes for one state. "
                "Use the embedding encoder, with about 8 dimensions."
            )
        is_gaussian = config.kernel == "gaussian"
        super().__init__(config, code_shape, classes, (3 * qubits, 3 * qubits if is_gaussian else 2 * 2**qubits))
        self.is_gaussian, self.qubits = is_gaussian, qubits
        self.register_buffer("angles", random_angles(qubits, 3))

    def circuit(self, code: Tensor) -> Circuit:
        return hamiltonian_evolution(self.config.scale * code, self.angles, self.config.steps)

    def metric_space(self, code: Tensor) -> Tensor:
        return runner(self.config.training_device).projections(self.circuit(code))

    def points(self, code: Tensor) -> Tensor:
        device = runner(self.config.device, self.config.shots)
        return (device.projections if self.is_gaussian else device.states)(self.circuit(code)).flatten(1)

    def kernel(self, first: Tensor, second: Tensor, gamma: Tensor | float) -> Tensor:
        if self.is_gaussian:
            return super().kernel(first, second, gamma)
        real, imaginary = first.chunk(2, 1)
        return (first @ second.T).square() + (torch.cat([-imaginary, real], 1) @ second.T).square()

    def memory(self, workload: Workload) -> dict[str, int]:
        config, state, windows = self.config, state_bytes(self.qubits), workload.training_windows
        kept = kept_bytes(self.qubits, config.steps)
        if config.training_device != SIMULATOR:  # backpropagation keeps two complex128 states for each of 3 gates
            kept = 12 * config.steps * self.qubits * state
        batch = max(workload.batch_size, 2 * config.clips_per_class)
        largest = max(batch * (kept + STATES_IN_FLIGHT * state), workload.scored_at_once * STATES_IN_FLIGHT * state)
        needs = {f"simulating {self.qubits} qubits; lower encoder.dimensions or training.batch_size": largest}
        if not self.is_gaussian:
            # All states, and as many again in each fitted SVM at worst.
            states = (1 + len(self.penalties)) * windows * state
            advice = f"the linear kernel of {windows:,} training windows; use the gaussian one, or set data.train_size"
            needs[advice] = torch.float64.itemsize * windows**2 + states
        return needs
