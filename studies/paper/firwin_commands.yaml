# yaml-language-server: $schema=../study.schema.json
# 35 spoken words from a code of 257 numbers.
# Vu, Lim and Phan's protocol in full, corrected and sized for GPUs. docs/firwin.md says how to get the data.
name: paper_firwin_commands
data: {source: speech_commands, sample_rate: 16000, seconds: 1.0}
encoder: {kind: firwin, preset: commands, centre: false, norm: {grid: [batch, paper]}}
classifier: {kind: mlp, hidden: 256, activation: prelu}
training:
  optimizer: radam
  schedule: one_cycle
  learning_rate: {log: [3e-3, 3e-2]}
  batch_size: {choice: [16, 32, 64, 128]}
  epochs: 500
  label_smoothing: 0
  shift: 0
search: {trials: 8}
confirm: {finalists: 1, seeds: 3, cells: true}
