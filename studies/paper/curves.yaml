# yaml-language-server: $schema=../study.schema.json
# The eight curves against MFCC, with MobileNetV3 and with Res8.
# Mari and Salarian's protocol in full, sized for GPUs. docs/curve-paper.md has their results.
name: paper_curves
data: {source: speech_commands, sample_rate: 16000, seconds: 1.0}
training:
  optimizer: sgd
  learning_rate: 0.5
  schedule: constant
  batch_size: 256
  epochs: 300
  patience: 50
  label_smoothing: 0
  shift: 0.25
  mixup: 0.2
classifier:
  kind: {grid: [mobilenet_v3, res8]}
candidates:
  grid:
    mfcc:
      encoder: {kind: mfcc, normalise: false, standardise: false}
    curve:
      encoder: {kind: curve, curve: {grid: [z, hilbert, gray, h, optr, sweep, scan, diagonal]}, order: 7, normalise: false}
search: {early_stopping: false}
confirm: {finalists: 1, seeds: 3, cells: true}
