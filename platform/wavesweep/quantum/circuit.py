"""Circuits as lists of gates. Angles are tensors, so one description serves a whole batch and its gradients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import torch
from torch import Tensor

Rotation = Literal["RX", "RY", "RZ"]
ROTATIONS: tuple[Rotation, ...] = ("RX", "RY", "RZ")
RANDOM_ROTATIONS = 4
CNOT_SHARE = 0.3


@dataclass(frozen=True)
class Gate:
    """A rotation is exp(−i·angle·P/2), and `exchange` is exp(−i·angle·(XX + YY + ZZ)). CNOT ignores its angle."""

    name: Literal[Rotation, "exchange", "CNOT"]
    wires: tuple[int, ...]
    angle: Tensor
    """(batch,), or () where every input has the same."""


@dataclass(frozen=True)
class Circuit:
    """From |0…0⟩: `opening` once, and then `step` as often as `repeats`. Wire 0 is a basis state's highest bit."""

    qubits: int
    opening: Sequence[Gate]
    step: Sequence[Gate] = ()
    repeats: int = 0


class Runner(Protocol):
    def states(self, circuit: Circuit) -> Tensor:
        """(batch, 2, 2**qubits): real and imaginary parts, up to a global phase."""

    def projections(self, circuit: Circuit) -> Tensor:
        """(batch, 3 * qubits): ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit in turn."""


def random_angles(*shape: int, generator: torch.Generator | None = None) -> Tensor:
    return (2 * torch.rand(shape, generator=generator) - 1) * 2 * math.pi


def hamiltonian_evolution(inputs: Tensor, fixed_angles: Tensor, steps: int) -> Circuit:
    """The encoding of Huang et al. 2021: (batch, d) couple the neighbours of d + 1 qubits. Angles are (d + 1, 3)."""
    qubits = inputs.shape[1] + 1
    opening = [
        Gate(name, (wire,), angle)
        for wire, angles in enumerate(fixed_angles.unbind())
        for name, angle in zip(ROTATIONS, angles.unbind(), strict=True)
    ]
    couplings = (inputs * qubits / (3 * steps)).unbind(1)
    return Circuit(qubits, opening, [Gate("exchange", (n, n + 1), each) for n, each in enumerate(couplings)], steps)


def quanvolution(pixels: Tensor, seed: int) -> Circuit:
    """(batch, qubits) from 0 to 1 turn a qubit each, and a seeded layer of rotations and CNOTs follows."""
    qubits, generator = pixels.shape[1], torch.Generator().manual_seed(seed)
    gates = [Gate("RY", (wire,), math.pi * pixel) for wire, pixel in enumerate(pixels.unbind(1))]
    for angle in random_angles(RANDOM_ROTATIONS, generator=generator):
        while torch.rand((), generator=generator) < CNOT_SHARE:
            gates.append(Gate("CNOT", tuple(torch.randperm(qubits, generator=generator)[:2].tolist()), angle))
        axis, wire = (int(torch.randint(count, (), generator=generator)) for count in (len(ROTATIONS), qubits))
        gates.append(Gate(ROTATIONS[axis], (wire,), angle))
    return Circuit(qubits, gates)
