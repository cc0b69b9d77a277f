# yaml-language-server: $schema=study.schema.json
# Firwin against log-mel on heart sounds. Few patients have a murmur, so every one is tested, in five folds.
name: firwin_heart
data:
  source: pascal/clips.csv # docs/firwin.md says how to get it
  sample_rate: 4000 # a higher rate would tell the two recorders apart
  seconds: 3.0
  sound: continuous
  test_folds: 5
  folds: 3
classifier: {kind: tc_resnet, width: 0.5}
training: {epochs: 16, batch_size: 64, learning_rate: 0.003, speed: 0.15, mixup: 0.3, time_masks: 2, frequency_masks: 1}
candidates:
  grid:
    firwin:
      encoder: {kind: firwin, mode: strided, probes: 2, gain: 1000, filters: 24, kernel: 255, decimation: 80, centre: false}
    logmel:
      encoder: {kind: logmel, hop_ms: 20, centre: false}
search: {trials: 2, minutes: 45, objectives: [balanced_accuracy]}
confirm: {seeds: 0, cells: true}
