import hashlib
import json
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT
from wavesweep.core.encoder import Signal
from wavesweep.core.prepare import Prepare
from wavesweep.encoders.curve import CurveConfig, CurveEncoder
from wavesweep.encoders.curve_paths import CurveName, curve_cells

CURVES = get_args(CurveName)
REFERENCE = json.loads((ROOT / "tests/data/curve_hashes.json").read_text())


@pytest.mark.parametrize("curve", CURVES)
def test_curve_matches_the_reference_at_every_order(curve):
    hashes = {str(k): hashlib.sha256(curve_cells(curve, k).astype("<i4").tobytes()).hexdigest() for k in range(1, 10)}
    assert hashes == REFERENCE[curve]


@given(st.sampled_from(CURVES), st.integers(1, 4), st.integers(1, 700))
def test_each_sample_lands_in_its_cell_and_channel(curve, order, samples):
    encoder = CurveEncoder(CurveConfig(curve=curve, order=order), Signal(100, samples))
    code = encoder.features(torch.arange(1.0, samples + 1)[None])[0]

    channels = len(code)
    position = np.arange(samples) + (channels * 4**order - samples) // 2
    rows, columns = curve_cells(curve, order)[position // channels].T
    assert code[position % channels, rows, columns].tolist() == list(range(1, samples + 1))
    assert code.count_nonzero() == samples


@pytest.mark.parametrize(("order", "level"), [(4, 1), (5, 2), (5, 3)])
@pytest.mark.parametrize(("curve", "holds"), [("z", True), ("hilbert", False), ("gray", False), ("optr", False)])
def test_only_z_turns_a_shift_of_the_signal_into_a_shift_of_strided_features(curve, holds, order, level):
    torch.manual_seed(0)
    encoder = CurveEncoder(CurveConfig(curve=curve, order=order), Signal(100, 4**order))
    signal, kernel = torch.randn(1, 4**order).double(), torch.randn(1, 1, 2**level, 2**level).double()
    rows, columns = curve_cells(curve, order - level).T

    def features(samples):
        return torch.conv2d(encoder.features(samples), kernel, stride=2**level)[0, 0, rows, columns]

    shifts = range(1, 6)
    assert all(features(signal.roll(d * 4**level)).allclose(features(signal).roll(d)) for d in shifts) == holds


@given(st.integers(0, 14_000))
def test_centring_brings_a_burst_to_the_middle_at_full_scale(start):
    waveform = torch.zeros(1, 16_000)
    waveform[0, start : start + 2000] = 0.01 * torch.sin(torch.arange(2000.0))

    prepared = Prepare(centre=True, normalise=True)(waveform)[0]

    assert prepared.nonzero().float().mean() == pytest.approx(8000, abs=160)
    assert prepared.abs().max() == pytest.approx(1)
