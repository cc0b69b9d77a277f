# yaml-language-server: $schema=study.schema.json
# The most accurate curve model that two cores train in minutes: the Z curve, trained long.
name: curves_long
data:
  source: demo # synthetic; pass --data for real recordings
encoder: {kind: curve, curve: z, order: 5}
training:
  learning_rate: 0.006
  shift: 0.1
  speed: 0.15
  weight_decay: 0.1
candidates:
  grid: # about equal in time
    narrow:
      classifier: {kind: res8, width: 0.72}
      training: {epochs: 100}
    wide:
      classifier: {kind: res8, width: 1.07}
      training: {epochs: 64, mixup: 0.2}
search: {trials: 2, minutes: 30}
confirm: {finalists: 0}
