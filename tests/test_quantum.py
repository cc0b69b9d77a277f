"""The circuit on both of its runners, and the kernels and the fixed layer that are built on it."""

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from wavesweep.classifiers.quantum_svm import QuantumSvm, QuantumSvmConfig
from wavesweep.core.encoder import Signal
from wavesweep.encoders.quanvolution import QuanvolutionConfig, QuanvolutionEncoder
from wavesweep.quantum.circuit import hamiltonian_evolution, quanvolution, random_angles
from wavesweep.quantum.pennylane_device import PennyLaneDevice
from wavesweep.quantum.simulator import PAULIS, Simulator

DEVICES = ["lightning.qubit", "default.qubit"]


def quantum(width, **settings):
    torch.manual_seed(0)
    return QuantumSvm(QuantumSvmConfig.parse(settings), (width,), 3)


def complex_states(runner, circuit):
    return torch.complex(*runner.states(circuit).unbind(1))


def test_the_circuit_is_the_papers_hamiltonian_evolution():
    torch.manual_seed(0)
    inputs, angles = torch.randn(1, 2).double(), random_angles(3, 3).double()
    expected = np.ones(1)
    for row in angles.numpy():
        turns = [expm(-0.5j * angle * pauli) for angle, pauli in zip(row, PAULIS.values(), strict=True)]
        expected = np.kron(expected, (turns[2] @ turns[1] @ turns[0])[:, 0])
    coupling = sum(np.kron(pauli, pauli) for pauli in PAULIS.values())
    first, second = (expm(-1j * value * 3 / (3 * 4) * coupling) for value in inputs[0].tolist())
    expected = np.linalg.matrix_power(np.kron(np.eye(2), second) @ np.kron(first, np.eye(2)), 4) @ expected

    state = complex_states(Simulator(), hamiltonian_evolution(inputs, angles, steps=4))[0]

    assert abs(expected.conj() @ state.numpy()) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("width", "steps"), [(1, 1), (4, 3), (8, 10)])
def test_states_projections_and_gradients_agree_with_pennylane(device, width, steps):
    torch.manual_seed(width)
    inputs, weights = torch.randn(3, width, requires_grad=True), torch.randn(3, 3 * width + 3)
    angles = random_angles(width + 1, 3)
    runners = Simulator(), PennyLaneDevice(device)

    ours, theirs = (runner.projections(hamiltonian_evolution(inputs, angles, steps)) for runner in runners)
    gradients = [torch.autograd.grad((each * weights).sum(), inputs)[0] for each in (ours, theirs)]
    states = [complex_states(runner, hamiltonian_evolution(inputs.detach(), angles, steps)) for runner in runners]

    torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=0)
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=0)
    assert gradients[0].abs().max() > 0.1
    phases = (states[0].conj() * states[1]).sum(1, keepdim=True)
    torch.testing.assert_close(states[0] * phases, states[1], atol=2e-5, rtol=0)


@pytest.mark.parametrize("device", ["torch", *DEVICES])
def test_kernels_are_those_of_pennylanes_density_matrices_and_states(device):
    gaussian, linear = (quantum(3, device=device, kernel=kernel, scale=0.5) for kernel in ("gaussian", "linear"))
    codes = torch.randn(4, 3)
    states = complex_states(PennyLaneDevice("default.qubit"), gaussian.circuit(codes)).numpy()
    reduced = np.array([[qml.math.reduce_statevector(state, [wire]) for wire in range(4)] for state in states])
    expected = {
        gaussian: np.exp(-0.7 * (abs(reduced[:, None] - reduced) ** 2).sum((2, 3, 4))),
        linear: abs(states.conj() @ states.T) ** 2,
    }

    for model, matrix in expected.items():
        points = model.points(codes)
        np.testing.assert_allclose(model.kernel(points, points, 0.7), matrix, atol=2e-5)
        assert matrix.min() < 0.9  # the paper's printed kernel is 1 everywhere


@given(st.sampled_from(["gaussian", "linear"]), st.integers(1, 6), st.floats(0.01, 2), st.floats(0.01, 10))
def test_kernel_matrices_are_positive_semidefinite(kernel, width, scale, gamma):
    model = quantum(width, kernel=kernel, scale=scale, steps=3).double()
    points = model.points(torch.randn(24, width).double())

    matrix = model.kernel(points, points, gamma)

    assert matrix.allclose(matrix.T)
    assert matrix.diag().allclose(torch.ones(24).double())
    assert torch.linalg.eigvalsh(matrix).min() > -1e-9


@pytest.mark.parametrize("device", DEVICES)
def test_shots_add_binomial_noise_that_repeats_for_a_code(device):
    exact, sampled = quantum(3), quantum(3, device=device, shots=400)
    codes = torch.randn(12, 3)
    truth, estimate = exact.points(codes), sampled.points(codes)

    assert ((estimate - truth) ** 2).mean() / ((1 - truth**2).mean() / 400) == pytest.approx(1, abs=0.4)
    assert sampled.points(codes[5:6]).equal(estimate[5:6])


@pytest.mark.parametrize("seed", range(4))
def test_quanvolution_gives_each_patch_what_pennylane_does(seed):
    encoder = QuanvolutionEncoder(QuanvolutionConfig(bands=5, seed=seed), Signal(4000, 360))
    torch.manual_seed(seed)
    image = torch.rand(2, 1, 5, 7)
    patches = torch.nn.functional.unfold(image, 2, stride=2).mT.flatten(0, 1)

    expected = PennyLaneDevice("default.qubit").projections(quanvolution(patches, seed))[:, 2::3]

    assert encoder.code_shape == (4, 2, 3)
    torch.testing.assert_close(encoder.through_circuit(image).movedim(1, 3).flatten(0, 2), expected, atol=1e-5, rtol=0)
