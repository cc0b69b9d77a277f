"""Time and peak memory of fitting the SVMs, for every default gamma and C, on codes of ten overlapping classes.

python benchmarks/kernel_fit.py gaussian|linear [CLIPS]
"""

import resource
import sys
import time

import torch

from wavesweep.classifiers.quantum_svm import QuantumSvm, QuantumSvmConfig

CLASSES, WIDTH, HELD_OUT, BATCH = 10, 8, 1000, 62

torch.set_num_threads(1)
torch.manual_seed(0)
clips = int(sys.argv[2]) if len(sys.argv) > 2 else 11_000
labels = torch.arange(clips + HELD_OUT) % CLASSES
codes = 0.9 * torch.randn(CLASSES, WIDTH)[labels] + 0.45 * torch.randn(len(labels), WIDTH)
model = QuantumSvm(QuantumSvmConfig.parse({"kernel": sys.argv[1]}), (WIDTH,), CLASSES)

start = time.perf_counter()
examples = zip(codes[:clips].split(BATCH), labels[:clips].split(BATCH), strict=True)
variants = model.variants(examples, iter(codes[clips:].split(BATCH)), balance=False)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
best = max((each.margins.argmax(1) == labels[clips:]).float().mean() for each in variants)
print(f"{len(variants)} SVMs on {clips:,} clips: {seconds:.1f} s, {peak / 1e9:.2f} GB at the peak, {best:.1%} held out")
