# yaml-language-server: $schema=study.schema.json
# A quantum kernel for few recordings, beside its classical control: the same network and training with no circuit.
name: quantum_kernel
data:
  source: demo # synthetic; pass --data for real recordings
encoder: {kind: embedding, network: tc_resnet, bands: 40, hop_ms: 20, dimensions: {int: [5, 8]}}
training: {epochs: 8, passes: 2, batch_size: 36, learning_rate: {log: [5e-3, 2e-2]}}
candidates:
  grid:
    quantum:
      classifier: {kind: quantum_svm, scale: {log: [0.01, 0.1]}, steps: {int: [1, 10]}}
    classical:
      classifier: {kind: rbf_svm}
search: {trials: 6, minutes: 20}
confirm: {finalists: 2, seeds: 2, cells: true}
