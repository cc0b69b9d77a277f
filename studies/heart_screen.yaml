# yaml-language-server: $schema=study.schema.json
# A screen for murmurs that is to catch nine in ten. Every patient is tested once, with thresholds from other patients.
name: heart_screen
data:
  source: pascal/clips.csv # docs/firwin.md says how to get it
  sample_rate: 4000 # a higher rate would tell the two recorders apart
  seconds: 3.0
  sound: continuous
  positive: murmur
  test_folds: 5
  folds: 3
encoder: {kind: logmel, hop_ms: 20, centre: false}
classifier: {kind: tc_resnet, width: 0.5}
training: {epochs: 16, batch_size: 64, learning_rate: 0.003, mixup: 0.3, time_masks: 2, frequency_masks: 1}
decision: {sensitivity: 0.9}
search: {trials: 1, objectives: [roc_auc]}
confirm: {finalists: 0}
