"""Projections of the 9-qubit circuit, alone and with their gradients: the torch simulator against PennyLane.

    python benchmarks/quantum_speed.py [BATCH...]

All on one thread. Besides wavesweep's own way to PennyLane, it tries circuits written for PennyLane's speed.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import sys
import time
from collections.abc import Callable

import pennylane as qml
import torch
from torch import Tensor

from wavesweep.quantum.circuit import hamiltonian_evolution, random_angles
from wavesweep.quantum.pennylane_device import PennyLaneDevice
from wavesweep.quantum.simulator import Simulator

QUBITS, STEPS = 9, 10
LEAST_TIMED_SECONDS = 2
ANGLES = random_angles(QUBITS, 3, generator=torch.Generator().manual_seed(0))
Way = Callable[[Tensor], Tensor]


def through(runner: Simulator | PennyLaneDevice) -> Way:
    return lambda inputs: runner.projections(hamiltonian_evolution(inputs, ANGLES, STEPS))


def with_fewer_gates(device: str, **options: object) -> Way:
    """One matrix, or two named gates, do the work of three Ising gates."""
    swap = torch.eye(4)[[0, 2, 1, 3]]

    @qml.qnode(qml.device(device, wires=QUBITS), interface="torch", **options)
    def circuit(inputs: Tensor) -> list:
        for wire, angles in enumerate(ANGLES):
            for rotation, angle in zip((qml.RX, qml.RY, qml.RZ), angles, strict=True):
                rotation(angle, wire)
        turns = (2 * inputs.double() * QUBITS / (3 * STEPS)).T
        matrices = turns[..., None, None].cos() * torch.eye(4) - 1j * turns[..., None, None].sin() * swap
        for _ in range(STEPS):
            for wire, turn in enumerate(turns):
                if device == "default.qubit":
                    qml.QubitUnitary(matrices[wire], [wire, wire + 1])
                else:  # adjoint gradients need named gates
                    qml.IsingXY(-2 * turn, [wire, wire + 1])
                    qml.IsingZZ(turn, [wire, wire + 1])
        return [qml.expval(axis(wire)) for wire in range(QUBITS) for axis in (qml.X, qml.Y, qml.Z)]

    return lambda inputs: torch.stack(tuple(circuit(inputs)), 1).float()


def clips_a_second(way: Way, inputs: Tensor, gradients: bool) -> float:
    def call() -> None:
        projections = way(inputs.clone().requires_grad_(gradients))
        if gradients:
            projections.square().sum().backward()

    call()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < LEAST_TIMED_SECONDS:
        call()
        calls += 1
    return calls * len(inputs) / (time.perf_counter() - start)


def main() -> None:
    lightning = through(PennyLaneDevice("lightning.qubit"))
    ways = {
        "torch simulator": through(Simulator()),
        "lightning.qubit, a loop": lambda inputs: torch.cat([lightning(row[None]) for row in inputs]),
        "lightning.qubit, batched": lightning,
        "lightning.qubit, two gates a pair, adjoint VJP": with_fewer_gates("lightning.qubit", device_vjp=True),
        "default.qubit, batched": through(PennyLaneDevice("default.qubit")),
        "default.qubit, one matrix a pair, backprop": with_fewer_gates("default.qubit", diff_method="backprop"),
    }
    for batch in map(int, sys.argv[1:] or [32, 256]):
        inputs = 0.1 * torch.randn(batch, QUBITS - 1)
        for name, way in ways.items():
            given = inputs[:16] if name.startswith("lightning") else inputs  # it takes a batch one by one
            torch.testing.assert_close(way(given), ways["torch simulator"](given), atol=1e-4, rtol=0)
            rates = [clips_a_second(way, given, gradients) for gradients in (False, True)]
            print(f"batch {batch:4}  {name:48}{rates[0]:9,.0f} a second, {rates[1]:8,.1f} with gradients", flush=True)


if __name__ == "__main__":
    main()
