# yaml-language-server: $schema=../study.schema.json
# Res8's receptive field on the Z curve. The report plots the winner's probability against shift.
# Mari and Salarian's protocol in full, sized for GPUs. docs/curve-paper.md has their results.
name: paper_dilation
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
encoder: {kind: curve, curve: z, order: 7, normalise: false}
classifier: {kind: res8, dilation: {grid: [none, paper, wide]}}
search: {early_stopping: false}
confirm: {finalists: 1, seeds: 3, cells: true}
