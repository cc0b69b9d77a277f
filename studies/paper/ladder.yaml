# yaml-language-server: $schema=../study.schema.json
# The augmentation ladder: plain, then centring, shift and mixup, one after another.
# Mari and Salarian's protocol in full, sized for GPUs. docs/curve-paper.md has their results.
name: paper_ladder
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
classifier: {kind: mobilenet_v3}
encoder: {kind: curve, curve: {grid: [z, hilbert, gray, h, optr, sweep, scan, diagonal]}, order: 7, normalise: false}
candidates:
  grid:
    mfcc_plain:
      encoder: {kind: mfcc, normalise: false, standardise: false, centre: false}
      training: {shift: 0, mixup: 0, patience: 100}
    plain:
      encoder: {kind: curve, curve: {grid: [z, hilbert, gray, h, optr, sweep, scan, diagonal]}, order: 7, normalise: false, centre: false}
      training: {shift: 0, mixup: 0, patience: 100}
    centring:
      training: {shift: 0, mixup: 0, patience: 100}
    shift:
      training: {mixup: 0}
    mixup:
      training: {mixup: 0.2}
    mfcc_full:
      encoder: {kind: mfcc, normalise: false, standardise: false}
search: {early_stopping: false}
confirm: {finalists: 1, seeds: 3, cells: true}
