# yaml-language-server: $schema=study.schema.json
# Firwin against log-mel on emotion in speech, with the same network and training. Loudness is a clue, so it is kept.
name: firwin_emotion
data:
  source: crema_d/clips.csv # docs/firwin.md says how to get it
  seconds: 3.0
  sound: continuous
classifier: {kind: matchboxnet}
training: {epochs: 26, mixup: 0.3, weight_decay: 0.1, time_masks: 2, frequency_masks: 1}
candidates:
  grid:
    firwin:
      encoder: {kind: firwin, mode: strided, probes: 2, gain: 3000, decimation: 320, centre: false, normalise: false}
    logmel:
      encoder: {kind: logmel, hop_ms: 20, centre: false, normalise: false}
search: {trials: 2, minutes: 45, objectives: [balanced_accuracy]}
confirm: {seeds: 0, cells: true}
