# yaml-language-server: $schema=study.schema.json
# Which space-filling curve makes the best image of a waveform? Sized for two cores.
name: sfc_curves
data:
  source: demo # synthetic; pass --data for real recordings
encoder:
  kind: curve
  curve: {grid: [z, hilbert, gray, h, optr, sweep, scan, diagonal]}
  order: {int: [4, 5]}
classifier:
  kind: res8
  width: 0.72 # 32 channels, which vector units handle far faster than the paper's 45
  dilation: {choice: [none, paper, wide]}
training:
  epochs: 10
  learning_rate: {log: [3e-3, 1.5e-2]}
  shift: {uniform: [0.03, 0.15]}
  mixup: {choice: [0, 0.2]}
search: {trials: 16, minutes: 14}
confirm: {finalists: 3, seeds: 3}
