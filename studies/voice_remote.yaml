# yaml-language-server: $schema=study.schema.json
# A few keywords that must be heard in a stream, and nothing else. Give --data and --set data.negatives=FOLDER.
name: voice_remote
data:
  source: keywords # docs/decisions.md says how to make both folders
  negatives: negatives
encoder: {kind: logmel, hop_ms: 20, centre: false} # a sliding window brings each word to its middle anyway
classifier: {kind: tc_resnet, depth: 14}
training:
  epochs: 30
  learning_rate: 0.005
  speed: 0.15
  noise: 0.7
  noise_snr_db: 5
  time_masks: 2
  frequency_masks: 2
  mask_share: 0.1
decision: {false_alarms_per_hour: 120} # of unbroken other words, which is far more than a room holds
search: {trials: 1, objectives: [misses], limits: {macs: 10000000}}
confirm: {finalists: 0}
