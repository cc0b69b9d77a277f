# Records the curves in tests/data/learning_curves.json, with every trial trained to its end:
#   wavesweep study benchmarks/learning_curves.yaml --data SPEECH_COMMANDS_EXCERPT
name: learning_curves
data: {source: demo, train_size: 1200}
training:
  epochs: 12
  learning_rate: {log: [2e-4, 3e-2]}
  warmup: {choice: [0, 0.2, 0.4, 0.7]}
  batch_size: {choice: [16, 64]}
  mixup: {choice: [0, 0.4]}
candidates:
  grid:
    curve:
      encoder: {kind: curve, order: 4}
      classifier: {kind: res8, width: 0.72}
    logmel:
      encoder: {kind: logmel, hop_ms: 20}
      classifier: {kind: tc_resnet, width: 0.67}
search: {trials: 32, early_stopping: false}
confirm: {finalists: 0, test: false}
