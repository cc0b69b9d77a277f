# yaml-language-server: $schema=../study.schema.json
# The six networks, on MFCC and on the Z curve.
# Mari and Salarian's protocol in full, sized for GPUs. docs/curve-paper.md has their results.
name: paper_networks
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
      classifier: {kind: {grid: [res8, mobilenet_v3, shufflenet_v2, squeezenet, mixnet, efficientnet_b0]}}
    z:
      encoder: {kind: curve, curve: z, order: 7, normalise: false}
      classifier: {kind: {grid: [res8, mobilenet_v3, shufflenet_v2, mixnet, efficientnet_b0]}}
    z_squeezenet:
      encoder: {kind: curve, curve: z, order: 7, normalise: false}
      classifier: {kind: squeezenet}
      training: {patience: 100}
search: {early_stopping: false}
confirm: {finalists: 1, seeds: 3, cells: true}
