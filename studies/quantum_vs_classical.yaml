# yaml-language-server: $schema=study.schema.json
# Both quantum kernels and the paper's three baselines, with the same features and training.
# docs/quantum.md gives `training.passes` for each data set.
name: quantum_vs_classical
data: {source: demo, seconds: 1.0} # synthetic; pass --data for real recordings
encoder: {kind: embedding, bands: 40, hop_ms: 20}
training:
  epochs: 10
  passes: 3
  batch_size: 48
  learning_rate: 0.012
  weight_decay: 0.2
  shift: 0.08
  speed: 0.15
  noise: 0.3
  time_masks: 2
  frequency_masks: 2
candidates:
  grid:
    gaussian_quantum: # first, so that every other is compared with it
      classifier: {kind: quantum_svm, steps: 2}
    kernel_metric:
      classifier: {kind: rbf_svm}
    linear_quantum:
      classifier: {kind: quantum_svm, steps: 2, kernel: linear}
    attention_rnn:
      encoder: {kind: logmel, hop_ms: 20}
      classifier: {kind: attention_rnn}
      training: {learning_rate: 0.005, clip_norm: 5}
    qcnn_dnn:
      encoder: {kind: quanvolution, bands: 40, hop_ms: 20}
      classifier: {kind: attention_rnn}
      training: {learning_rate: 0.005, clip_norm: 5}
search: {trials: 5, minutes: 30, objectives: [accuracy]}
confirm: {finalists: 5, seeds: 3, cells: true}
