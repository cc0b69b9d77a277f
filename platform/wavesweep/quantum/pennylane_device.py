"""Run a circuit on any PennyLane device, exactly or with finite shots."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import Any

import torch
from torch import Tensor

from wavesweep.core.libraries import library
from wavesweep.core.seeds import derive_seed
from wavesweep.quantum.circuit import Circuit, Gate


def installed_devices() -> list[str]:
    """Found without importing PennyLane, which takes seconds."""
    return sorted(entry_points(group="pennylane.plugins").names)


@dataclass(frozen=True)
class PennyLaneDevice:
    name: str
    shots: int | None = None

    def states(self, circuit: Circuit) -> Tensor:
        state = self._run(circuit, library("pennylane").state)
        return torch.stack([state.real, state.imag], 1).to(circuit.opening[0].angle)

    def projections(self, circuit: Circuit) -> Tensor:
        qml = library("pennylane")

        def paulis() -> list[Any]:
            return [qml.expval(axis(wire)) for wire in range(circuit.qubits) for axis in (qml.X, qml.Y, qml.Z)]

        if not self.shots:
            return torch.stack(tuple(self._run(circuit, paulis)), 1).to(circuit.opening[0].angle)
        # Each input seeds its own shots, so that its scores repeat and do not depend on its batch.
        rows = []
        for row in range(len(circuit.step[0].angle)):
            alone = replace(circuit, step=[replace(gate, angle=gate.angle[row]) for gate in circuit.step])
            seed = derive_seed([gate.angle.item() for gate in alone.step])
            rows.append(torch.stack(tuple(self._run(alone, paulis, seed=seed))))
        return torch.stack(rows).to(circuit.opening[0].angle)

    def _run(self, circuit: Circuit, measure: Callable[[], Any], **options: int) -> Any:
        qml = library("pennylane")
        gates = [*circuit.opening, *list(circuit.step) * circuit.repeats]

        def program() -> Any:
            for gate in gates:
                _queue(qml, gate)
            return measure()

        device = qml.device(self.name, wires=circuit.qubits, **options)
        method = "best" if any(gate.angle.requires_grad for gate in gates) else None
        return qml.QNode(program, device, interface="torch", diff_method=method, shots=self.shots)()


def _queue(qml: Any, gate: Gate) -> None:
    angle = gate.angle.to("cpu", torch.float64)
    if gate.name == "exchange":
        for coupling in (qml.IsingXX, qml.IsingYY, qml.IsingZZ):
            coupling(2 * angle, gate.wires)
    elif gate.name == "CNOT":
        qml.CNOT(gate.wires)
    else:
        getattr(qml, gate.name)(angle, gate.wires)
