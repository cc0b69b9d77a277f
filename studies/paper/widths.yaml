# yaml-language-server: $schema=../study.schema.json
# Accuracy against size: three networks at four widths, on MFCC and on the Z curve.
# Mari and Salarian's protocol in full, sized for GPUs. docs/curve-paper.md has their results.
name: paper_widths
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
candidates:
  grid:
    mfcc:
      encoder: {kind: mfcc, normalise: false, standardise: false}
      classifier: {kind: {grid: [mobilenet_v3, mixnet]}, width: {grid: [0.25, 0.5, 0.75, 1]}}
    mfcc_res8:
      encoder: {kind: mfcc, normalise: false, standardise: false}
      classifier: {kind: res8, width: {grid: [1, 1.5, 2, 3]}}
    z:
      encoder: {kind: curve, curve: z, order: 7, normalise: false}
      classifier: {kind: {grid: [mobilenet_v3, mixnet]}, width: {grid: [0.25, 0.5, 0.75, 1]}}
    z_res8:
      encoder: {kind: curve, curve: z, order: 7, normalise: false}
      classifier: {kind: res8, width: {grid: [1, 1.5, 2, 3]}}
search: {early_stopping: false}
confirm: {finalists: 1, seeds: 3, cells: true}
