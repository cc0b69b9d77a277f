# yaml-language-server: $schema=study.schema.json
# Firwin against log-mel on spoken words, with the same network and training: for any code, and for one of 2,000 bytes.
name: firwin_commands
data: {source: demo, seconds: 1.0} # synthetic; pass --data for real recordings
classifier: {kind: tc_resnet}
training: {epochs: 30, batch_size: 64, speed: 0.1, time_masks: 2, frequency_masks: 2}
candidates:
  grid:
    firwin:
      encoder: {kind: firwin, mode: strided, probes: 2, gain: 1000}
    logmel:
      encoder: {kind: logmel}
    firwin_2kb:
      encoder: {kind: firwin, mode: strided, gain: 1000, filters: 20, residual: false, chunks: 25}
    logmel_2kb:
      encoder: {kind: logmel, bands: 20, window_ms: 40, hop_ms: 40}
search: {trials: 4, minutes: 45, limits: {encoder_bytes: 500000}}
confirm: {seeds: 0, cells: true}
