# yaml-language-server: $schema=study.schema.json
# The modern keyword spotters, each trained for as long as two cores allow. Raise search.trials to tune them.
name: keywords
data:
  source: demo # synthetic; pass --data for real recordings
training:
  learning_rate: {log: [4e-3, 1e-2]}
  weight_decay: {log: [0.05, 0.15]}
  shift: 0.1
  speed: 0.15
  noise: 0.25
  time_masks: 2
  frequency_masks: 2
candidates:
  grid: # in this order, two cores end together
    matchboxnet:
      encoder: {kind: mfcc, bands: 64, coefficients: 64}
      classifier: {kind: matchboxnet, repeats: 2}
      training: {epochs: 115, mixup: 0.3}
    tc_resnet:
      encoder: {kind: mfcc, bands: 64}
      classifier: {kind: tc_resnet, depth: 14}
      training: {epochs: 30}
    bc_resnet:
      encoder: {kind: logmel, hop_ms: 20}
      classifier: {kind: bc_resnet, width: 2}
      training: {epochs: 60}
search: {trials: 3, minutes: 30}
confirm: {finalists: 0}
