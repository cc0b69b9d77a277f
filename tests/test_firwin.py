"""The Firwin front end: its taps, its fast filtering and what it learns."""

import numpy as np
import pytest
import scipy.signal
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import run_inline, tiny_study
from wavesweep.core.encoder import Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.encoders.firwin import FirwinEncoder
from wavesweep.encoders.firwin_filtering import Exact, Strided, decimate
from wavesweep.encoders.firwin_settings import FirwinConfig
from wavesweep.encoders.firwin_taps import FilterBank, mirrored
from wavesweep.report.filter_plots import decibels

SECOND = Signal(16_000, 16_000)


def firwin(signal=SECOND, **settings):
    torch.manual_seed(0)
    return FirwinEncoder(FirwinConfig.parse(settings), signal)


@pytest.mark.parametrize("kernel", [63, 127, 511])
def test_taps_are_those_of_scipy(kernel):
    bank = FilterBank(1, 12, kernel, 2, 16_000)
    with torch.no_grad():
        taps, (low, high) = mirrored(bank.half_taps()[0, :, 0]), bank.bands()
    for ours, band in zip(taps, torch.cat([low, high], 1).tolist(), strict=True):
        assert np.corrcoef(ours, scipy.signal.firwin(kernel, band, pass_zero=False))[0, 1] > 0.999


def test_windows_are_general_cosine_ones():
    bank, terms = FilterBank(1, 1, 63, 4, 16_000), [0.4, 0.3, 0.2, -0.1]
    bank.window_terms.data[0, 0] = torch.tensor(terms)
    expected = scipy.signal.windows.general_cosine(63, terms)
    np.testing.assert_allclose(mirrored(bank.half_windows())[0, 0].detach(), expected, atol=1e-6)


def test_first_side_lobe_of_the_plotted_hamming_window_is_43_decibels_down():
    levels = decibels(FilterBank(1, 1, 511, 2, 16_000).half_windows()[:, 0].detach())[0]
    assert levels[0] == 0
    assert levels[21:].max() == pytest.approx(-42.7, abs=0.3)


@pytest.mark.parametrize(
    ("preset", "signal", "parameters", "shape"),
    [
        ("commands", SECOND, 82_432, (1, 257, 1)),
        ("emotion", Signal(16_000, 48_000), 43_989, (1, 160, 8)),
        ("heart", Signal(4000, 12_000), 45_312, (1, 129, 1)),
        ("text", Signal(1, 144, "text", 13), 181_760, (1, 259, 64)),
    ],
)
def test_presets_have_the_papers_sizes(preset, signal, parameters, shape):
    encoder = firwin(signal, preset=preset)
    assert sum(each.numel() for each in encoder.parameters()) == parameters
    assert encoder.code_shape == shape


def test_given_settings_overrule_a_preset_and_lists_fit_the_blocks():
    blocks = firwin(preset="commands", filters=[4, 5, 6], kernel=[30, 9]).blocks
    assert [(block.outputs, block.bank.kernel, block.group) for block in blocks] == [(4, 31, 16), (5, 9, 4), (6, 9, 4)]
    with pytest.raises(IncompatibleError, match="101 chunks do not fit the 100 steps"):
        firwin(chunks=101)


@given(
    inputs=st.integers(1, 3),
    steps=st.integers(1, 900),
    reach=st.integers(1, 70),
    group=st.integers(1, 50),
    probes=st.none() | st.integers(1, 4),
)
def test_fast_filtering_has_the_outputs_and_gradients_of_convolution(inputs, steps, reach, group, probes):
    torch.manual_seed(0)
    kernel = 2 * reach + 1
    bank = FilterBank(inputs, 3, kernel, 3, 8000).double()
    filtering = Strided(steps, kernel, group, probes) if probes else Exact(steps, kernel, group)
    signal = torch.randn(2, inputs, steps, dtype=torch.float64, requires_grad=True)
    weights = torch.randn(2, 3, -(-steps // group), dtype=torch.float64)

    def with_gradients(compute):
        output = compute(bank.half_taps(filtering.quadrature))
        return output, *torch.autograd.grad((output * weights).sum(), [signal, *bank.parameters()])

    fast = with_gradients(lambda taps: filtering.fast(signal, taps, filtering.responses(taps)))
    torch.testing.assert_close(fast, with_gradients(lambda taps: filtering.direct(signal, taps)))


@pytest.mark.parametrize("mode", ["exact", "strided"])
def test_the_commands_preset_equals_its_direct_form_in_single_precision(mode, monkeypatch):
    encoder, waveform = firwin(Signal(16_000, 8000), preset="commands", mode=mode, chunks=4), torch.randn(5, 8000)
    weights = torch.randn(5, *encoder.code_shape)

    def with_gradients():
        code = encoder.learned(waveform)
        return code, *torch.autograd.grad((code * weights).sum(), list(encoder.parameters()))

    fast = with_gradients()
    monkeypatch.setattr(torch.compiler, "is_exporting", lambda: True)
    for ours, direct in zip(fast, with_gradients(), strict=True):
        assert 0 < (ours - direct).norm() < 0.01 * direct.norm()


def test_the_backward_pass_keeps_nothing_at_the_full_rate():
    encoder, kept = firwin(filters=64), []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.numel()) or tensor, lambda x: x):
        encoder(torch.randn(8, 16_000))
    assert max(kept) < 8 * 64 * 16_000 / 20


def test_a_strided_envelope_gives_a_tone_the_level_that_rectifying_does():
    tone = torch.sin(2 * torch.pi * 1000 / 16_000 * 1.01 * torch.arange(16_000))[None, None]
    bank = FilterBank(1, 4, 511, 2, 16_000)
    exact = Exact(16_000, 511, 160).direct(tone, bank.half_taps())[0, 1, 5:-5]
    strided = Strided(16_000, 511, 160, 1).direct(tone, bank.half_taps(quadrature=True))[0, 1, 5:-5]
    assert strided.allclose(torch.tensor(2 / torch.pi), atol=0.005)
    assert strided.allclose(exact, atol=0.015)


def test_a_last_partial_group_is_averaged_over_its_own_length():
    assert decimate(torch.arange(7.0)[None, None], 3).tolist() == [[[1, 4, 6]]]


@pytest.mark.parametrize("mode", ["exact", "strided"])
def test_training_moves_a_band_onto_a_tone_outside_it(mode):
    encoder = firwin(Signal(8000, 800), filters=6, kernel=31, mode=mode, learn_windows=False, chunks=1)
    bank, head = encoder.blocks[0].bank, torch.nn.Linear(1, 1)
    # 200 Hz above the band. Far beyond the window's main lobe, too little leaks in to give a gradient.
    pitch, windows = float(bank.bands()[1][2].detach()) + 0.05, bank.window_terms.clone()
    optimiser = torch.optim.RAdam([*encoder.parameters(), *head.parameters()], 0.03)
    present = (torch.arange(32.0) % 2)[:, None]

    for _ in range(200):
        clips = torch.randn(32, 800) + 0.4 * present * torch.sin(torch.pi * pitch * torch.arange(800))
        heard = encoder.learned(clips)[:, 0, 3]  # the third filter alone, after the residual
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(head(heard), present).backward()
        optimiser.step()

    low, high = bank.bands()
    assert low[2] < pitch < high[2]
    assert bank.window_terms.equal(windows)


def test_inference_computes_kernels_once_and_never_keeps_stale_ones(monkeypatch):
    encoder, other, waveform, calls = firwin().eval(), firwin().eval(), torch.randn(2, 16_000), []
    other.blocks[0].bank.band_changes.data += 0.3
    bank = encoder.blocks[0].bank
    monkeypatch.setattr(bank, "half_taps", lambda *given: calls.append(1) or FilterBank.half_taps(bank, *given))

    with torch.no_grad():
        before, _ = encoder(waveform), encoder(waveform)
        assert len(calls) == 1
        encoder.load_state_dict(other.state_dict())
        assert encoder(waveform).equal(other(waveform))
        encoder.train().blocks[0].bank.band_changes.zero_()
        assert encoder.eval()(waveform).equal(before)


def test_the_papers_normalisation_leaves_small_signals_almost_unchanged():
    encoder, waveform = firwin(norm="paper", residual=False), 0.01 * torch.randn(1, 16_000)
    block = encoder.blocks[0]
    rectified = block.filtering.direct(waveform[:, None], block.bank.half_taps())
    assert encoder.learned(waveform)[:, 0].allclose(rectified, rtol=0.01)


def test_a_study_keeps_to_a_limit_on_the_encoder_and_plots_the_responses(tones, tmp_path):
    study = tiny_study(
        tones,
        encoder={"kind": "firwin", "filters": {"grid": [[4, 4], [64, 64]]}, "chunks": {"int": [1, 2]}},
        classifier={"kind": "mlp", "hidden": 16},
        training={"optimizer": "radam", "epochs": 12, "learning_rate": 0.03, "frequency_masks": 1},
        search={"trials": 2, "limits": {"encoder_bytes": 10_000}},
    )

    best = run_inline(study, tmp_path).best

    assert best.params["encoder.filters"] == [4, 4]
    assert best.costs["encoder_bytes"] == 4 * (4 * 4 + 4 * 4 * 4) + 2 * (2 * 4 * 4 + 8)  # filters, and running moments
    assert best.costs["code_bytes"] == 4 * 9 * best.params["encoder.chunks"]
    assert best.validation["accuracy"] == 1
    page = (tmp_path / "tiny/report.html").read_text()
    assert all(f'alt="{title}"' in page for title in ("Window responses", "Filter responses", "Bands"))
