# yaml-language-server: $schema=study.schema.json
# Learnable filter banks that fit a small device: an encoder within 500 KB that sends at most 2 KB a window.
name: firwin
data:
  source: demo # synthetic; pass --data for real recordings
encoder:
  kind: firwin
  mode: strided # an approximation; `exact` is the paper's rectify-then-average
  probes: 2
  filters: {choice: [[16], [24], [16, 8]]}
  terms: {int: [2, 5]}
  chunks: {int: [4, 20]}
classifier:
  kind: {grid: [mlp, lstm]}
training:
  optimizer: radam
  epochs: 12
  learning_rate: {log: [5e-3, 2e-2]}
search:
  trials: 8
  minutes: 20
  limits: {encoder_bytes: 500000, code_bytes: 2000}
confirm: {finalists: 2, seeds: 2}
