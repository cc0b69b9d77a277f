"""A batched, differentiable state-vector simulator. It uses real tensors alone, so a model with it exports to ONNX.

A state is (batch, 2, 2, ..., 2): real and imaginary parts, and then an axis for each qubit. A matrix R + iI is
[[R, −I], [I, R]]. The repeated step's gates are first multiplied into a few small matrices, which makes each repeat a
few batched products.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from wavesweep.quantum.circuit import Circuit, Gate

FUSED_WIRES = 4
PAULIS = {"X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
# Each G squares to one, so exp(−iφG) = cos φ − i·G·sin φ. Up to a phase, φ = factor × angle + offset gives the gate.
GENERATORS = {f"R{axis}": (pauli, 0.5, 0.0) for axis, pauli in PAULIS.items()} | {
    "exchange": (np.eye(4)[[0, 2, 1, 3]], 2.0, 0.0),
    "CNOT": (np.eye(4)[[0, 1, 3, 2]], 0.0, math.pi / 2),
}


def _real(*matrices: np.ndarray) -> Tensor:
    stacked = np.array(matrices)
    return torch.tensor(np.block([[stacked.real, -stacked.imag], [stacked.imag, stacked.real]]), device="cpu")


CONSTANTS = {name: _real(np.eye(len(matrix)), -1j * matrix) for name, (matrix, _, _) in GENERATORS.items()}
CONSTANTS["observed"] = _real(*PAULIS.values()).flatten(1).T
_on_devices: dict[tuple[str, torch.device], Tensor] = {}


def _constant(name: str, like: Tensor) -> Tensor:
    """Copied to a GPU once, since each copy waits for it."""
    if like.is_cpu:
        return CONSTANTS[name].to(like)
    if (name, like.device) not in _on_devices:
        with torch.inference_mode(False):
            _on_devices[name, like.device] = CONSTANTS[name].to(like.device)
    return _on_devices[name, like.device].to(like)


class Simulator:
    def states(self, circuit: Circuit) -> Tensor:
        like = circuit.opening[0].angle
        state = torch.eye(1, 2 ** (circuit.qubits + 1), dtype=like.dtype, device=like.device)
        state = state.view(1, 2, *[2] * circuit.qubits)
        for gate in circuit.opening:
            state = _apply(_matrix(gate), gate.wires, state)
        for matrix, wires in [_fused(gates) for gates in _blocks(circuit.step)] * circuit.repeats:
            state = _apply(matrix, wires, state)
        return state.flatten(2)

    def projections(self, circuit: Circuit) -> Tensor:
        state = self.states(circuit)
        halves = (
            state.unflatten(2, (2**wire, 2, -1)).transpose(2, 3).flatten(3).flatten(1, 2)
            for wire in range(circuit.qubits)
        )
        return (torch.stack([rows @ rows.mT for rows in halves], 1).flatten(2) @ _constant("observed", state)).flatten(
            1
        )


def kept_bytes(qubits: int, repeats: int) -> int:
    """What a simulation keeps of each input for its gradients: a state before each product and each projection."""
    products = repeats * math.ceil((qubits - 1) / (FUSED_WIRES - 1))
    return (products + qubits) * state_bytes(qubits)


def state_bytes(qubits: int) -> int:
    return torch.complex64.itemsize * 2**qubits


def _matrix(gate: Gate) -> Tensor:
    _, factor, offset = GENERATORS[gate.name]
    turn = (factor * gate.angle + offset).reshape(-1, 1, 1)
    identity, rest = _constant(gate.name, turn).unbind()
    return torch.addcmul(turn.cos() * identity, turn.sin(), rest)


def _apply(matrix: Tensor, wires: Sequence[int], state: Tensor) -> Tensor:
    """The result is a permuted view, so a product costs one copy of the state."""
    axes, front = [2 + wire for wire in wires], list(range(2, 2 + len(wires)))
    moved = state.movedim(axes, front)
    product = matrix @ moved.flatten(1).unflatten(1, (matrix.shape[1], -1))
    return product.reshape(-1, *moved.shape[1:]).movedim(front, axes)


def _blocks(gates: Sequence[Gate]) -> Iterator[list[Gate]]:
    block: list[Gate] = []
    for gate in gates:
        if len({wire for each in (*block, gate) for wire in each.wires}) > FUSED_WIRES:
            yield block
            block = []
        block.append(gate)
    if block:
        yield block


def _fused(gates: Sequence[Gate]) -> tuple[Tensor, list[int]]:
    """The gates' product, found by sending every basis state through them."""
    wires = sorted({wire for gate in gates for wire in gate.wires})
    size, like = 2 ** len(wires), gates[0].angle
    columns = torch.eye(2 * size, size, dtype=like.dtype, device=like.device).view(1, 2, *[2] * len(wires), size)
    for gate in gates:
        columns = _apply(_matrix(gate), [wires.index(wire) for wire in gate.wires], columns)
    real, imaginary = columns.flatten(2, -2).unbind(1)
    return torch.cat([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 1), wires
