# yaml-language-server: $schema=../study.schema.json
# Murmurs in the PASCAL heart sounds, split by patient before any window is cut.
# Vu, Lim and Phan's protocol in full, corrected and sized for GPUs. docs/firwin.md says how to get the data.
name: paper_firwin_heart
data: {source: pascal/clips.csv, sample_rate: 4000, seconds: 3.0, sound: continuous, test_folds: 5}
encoder: {kind: firwin, preset: heart, centre: false, norm: {grid: [batch, paper]}}
classifier: {kind: mlp, hidden: 256, activation: leaky_relu}
training:
  optimizer: radam
  schedule: one_cycle
  learning_rate: {log: [3e-3, 3e-2]}
  batch_size: {choice: [16, 32, 64, 128]}
  epochs: 500
  label_smoothing: 0
  shift: 0
search: {trials: 8, objectives: [balanced_accuracy]}
confirm: {finalists: 1, seeds: 3, cells: true}
