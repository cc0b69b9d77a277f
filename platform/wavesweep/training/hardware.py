"""Where a model trains, and in what precision. Nothing here is timed, so that a trial repeats exactly."""

import torch

from wavesweep.core.classifier import Classifier


def use_hardware(threads: int, gpu: bool) -> torch.device:
    torch.set_num_threads(threads)
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda" if gpu else "cpu")


def choose_precision(asked: str, classifier: Classifier, device: torch.device) -> str:
    if asked != "auto":
        return asked
    if device.type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        faster = classifier.faster_in_bfloat16 and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if faster else "float32"
