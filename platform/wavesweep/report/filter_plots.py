"""What a Firwin front end learnt: its first block's windows, filters and bands, before and after training."""

from functools import partial

import numpy as np
import torch
from matplotlib.figure import Figure

from wavesweep.bundle.manifest import MANIFEST_FILE, Manifest
from wavesweep.core.folder import Folder
from wavesweep.core.model import build_encoder
from wavesweep.core.tensors import unpack
from wavesweep.core.workspace import BEST_FOLDER
from wavesweep.encoders.firwin_taps import FilterBank, mirrored
from wavesweep.evaluation.summary import Summary
from wavesweep.report.canvas import BLUE, GREY, ORANGE, Plot, plot

PANELS = 3
MOST_IN_PANEL = 12
PADDING = 10
WINDOW_BINS = 12  # each side of a window's peak; its main lobe takes about one for each term
MARK_DB, FLOOR_DB = -20, -80
STAGES = {"start": BLUE, "end": ORANGE}


def best_firwin(summary: Summary, folder: Folder) -> tuple[int | None, Folder | None]:
    """The winner's trial and bundle or, where another encoder won, those of the best Firwin trial."""
    ranked = [(trial, folder / f"trials/{trial}") for trial in summary.ranking]
    for trial, bundle in [(summary.best.trial, folder / BEST_FOLDER), *ranked] if summary.best else ranked:
        if summary.trials[trial].params["encoder.kind"] == "firwin" and bundle.exists(MANIFEST_FILE):
            return trial, bundle
    return None, None


@torch.no_grad()
def filter_plots(bundle: Folder) -> list[Plot]:
    """The start is built anew. Its only random part is each filter's scale, which no plot shows."""
    manifest = Manifest.read(bundle)
    encoders = [build_encoder(manifest) for _ in STAGES]
    encoders[1].load_state_dict(unpack(bundle.read("encoder.safetensors")))
    banks = [next(each for each in encoder.modules() if isinstance(each, FilterBank)) for encoder in encoders]
    unit = "Hz" if manifest.input == "sound" else "cycles a step"
    grouped = f"in panels by where their bands began, in dB below each one's peak. The line marks {MARK_DB} dB."
    return [
        plot(
            "Window responses",
            f"Some windows in grey and the mean of all in colour, {grouped}",
            partial(_responses, banks, unit, True),
            height=4.4,
        ),
        plot(
            "Filter responses",
            f"Some of the filters themselves, {grouped}",
            partial(_responses, banks, unit, False),
            4.4,
        ),
        plot("Bands", "Each filter's pass band.", partial(_bands, banks, unit)),
    ]


def decibels(half_kernels: torch.Tensor) -> np.ndarray:
    """(kernels, lags) → (kernels, frequencies from 0 to half the rate), relative to each one's peak."""
    kernels = mirrored(half_kernels).numpy()
    magnitude = np.abs(np.fft.rfft(kernels, PADDING * kernels.shape[1])) + 1e-20
    return (20 * np.log10(magnitude / magnitude.max(1, keepdims=True))).clip(FLOOR_DB)


def _edges(bank: FilterBank) -> np.ndarray:
    return torch.stack(bank.bands())[:, :, 0].numpy() * bank.sample_rate / 2


def _responses(banks: list[FilterBank], unit: str, of_windows: bool, figure: Figure) -> None:
    low, high = _edges(banks[0])
    panels = np.array_split(np.arange(len(low)), min(PANELS, len(low)))
    grid = figure.subplots(len(panels), len(STAGES), sharex="row", sharey=True, squeeze=False)
    for column, bank, (stage, colour) in zip(grid.T, banks, STAGES.items(), strict=True):
        levels = decibels((bank.half_windows() if of_windows else bank.half_taps()[0])[:, 0])
        frequency = np.linspace(0, bank.sample_rate / 2, levels.shape[1])
        for axes, members in zip(column, panels, strict=True):
            first, last = low[members[0]], high[members[-1]]
            margin = (last - first) / 3
            shown = (frequency >= first - margin) & (frequency <= last + margin)
            if of_windows:
                shown = np.arange(len(frequency)) <= WINDOW_BINS * PADDING
            some = members[:: -(-len(members) // (MOST_IN_PANEL if of_windows else MOST_IN_PANEL // 3))]
            axes.plot(frequency[shown], levels[some][:, shown].T, color=GREY if of_windows else colour, linewidth=0.7)
            if of_windows:
                axes.plot(frequency[shown], levels[members][:, shown].mean(0), color=colour)
            axes.axhline(MARK_DB, color="black", linewidth=0.6, linestyle="--")
            axes.set_title(f"{stage}: {_brief(first)}–{_brief(last)}", fontsize=9)
    figure.supxlabel(f"{'distance from the centre' if of_windows else 'frequency'} ({unit})", fontsize=10)
    figure.supylabel("dB", fontsize=10)


def _bands(banks: list[FilterBank], unit: str, figure: Figure) -> None:
    axes = figure.add_subplot(xlabel="filter", ylabel=f"frequency ({unit})")
    for side, bank, (stage, colour) in zip((-0.2, 0.2), banks, STAGES.items(), strict=True):
        low, high = _edges(bank)
        axes.bar(np.arange(len(low)) + side, high - low, 0.4, low, color=colour, label=stage)
    axes.locator_params("x", integer=True)
    axes.legend()


def _brief(frequency: float) -> str:
    return f"{frequency:,.0f}" if frequency >= 1 else f"{frequency:.2f}"
