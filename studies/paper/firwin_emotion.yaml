# yaml-language-server: $schema=../study.schema.json
# Four emotions of CREMA-D, on actors that training has not heard.
# Vu, Lim and Phan's protocol in full, corrected and sized for GPUs. docs/firwin.md says how to get the data.
name: paper_firwin_emotion
data: {source: crema_d/clips.csv, sample_rate: 16000, seconds: 3.0, sound: continuous, test_share: 0.2}
encoder: {kind: firwin, preset: emotion, centre: false, norm: {grid: [batch, paper]}}
classifier: {kind: lstm, units: 30, hidden: 512, activation: leaky_relu, dropout: 0.1}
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
