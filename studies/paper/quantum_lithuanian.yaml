# yaml-language-server: $schema=../study.schema.json
# Lithuanian commands, on the split that their speakers' names give.
# Yang et al.'s protocol in full, corrected and sized for GPUs. docs/quantum.md says how to get the data.
name: paper_quantum_lithuanian
data: {source: lithuanian/paper_split.csv, sample_rate: 16000, seconds: 1.0}
encoder: {kind: embedding, network: res8, low_hz: 40, window_ms: 64, hop_ms: 8, dimensions: {int: [4, 11]}}
training: {epochs: 200, batch_size: 64, schedule: constant, learning_rate: 0.001, weight_decay: 0, noise: 1}
candidates:
  grid:
    gaussian_quantum:
      classifier: {kind: quantum_svm, scale: {log: [0.01, 1]}, loss: both, sharpness: 10, proxy_weight: 0, centred: false}
    kernel_metric:
      classifier: {kind: rbf_svm, loss: both, sharpness: 10, proxy_weight: 0, centred: false}
    linear_quantum:
      classifier: {kind: quantum_svm, scale: {log: [0.01, 1]}, kernel: linear, loss: both, sharpness: 10, proxy_weight: 0, centred: false}
    attention_rnn:
      encoder: {kind: logmel, bands: 60, low_hz: 40, window_ms: 64, hop_ms: 8}
      classifier: {kind: attention_rnn, front: unet}
      training: &sgd {optimizer: sgd, learning_rate: 0.02, momentum: 0.9, nesterov: true, clip_norm: 5, batch_size: 16, epochs: 30}
    qcnn_dnn:
      encoder: {kind: quanvolution, low_hz: 40, window_ms: 64, hop_ms: 8}
      classifier: {kind: attention_rnn, front: unet}
      training: *sgd
search: {trials: 40, objectives: [accuracy]}
confirm: {finalists: 1, seeds: 3, cells: true}
