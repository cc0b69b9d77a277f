# yaml-language-server: $schema=study.schema.json
# Which encoder suits this data? Every family gets a try, and the time goes to those that do well.
# `auto` stands for what suits the data. A candidate starts from each range's middle and each choice's first value.
name: auto
data:
  source: demo # synthetic; pass --data for real recordings
  cross_validate_below: 300
training:
  epochs: 400 # the most; the race gives each trial what its time allows
  batch_size: auto
  learning_rate: {log: [3e-3, 2e-2]}
  weight_decay: {log: [0.04, 0.25]}
  shift: {uniform: [0.07, 0.17]}
  mixup: auto
  time_masks: 2
  frequency_masks: 2
  mask_share: {uniform: [0.05, 0.25]}
candidates:
  choice:
    logmel_matchboxnet:
      encoder: &logmel {kind: logmel, centre: auto, low_hz: auto, high_hz: auto, window_ms: auto, hop_ms: auto, floor: auto}
      classifier: &matchboxnet {kind: matchboxnet, width: {choice: [1, 0.5, 0.25]}, repeats: {choice: [1, 2]}}
      training: &varied {stretch: auto, warp: auto, colour: {uniform: [0, 0.6]}}
    logmel_tc_resnet:
      encoder: *logmel
      classifier: {kind: tc_resnet, width: {choice: [1, 1.34, 0.67, 0.34, 0.17]}, depth: {choice: [8, 14]}}
      training: *varied
    mfcc_svm:
      encoder: {kind: mfcc, bands: 40, coefficients: {choice: [20, 13, 30]}, centre: auto, normalise: {choice: [false, true]}, low_hz: auto, window_ms: auto, hop_ms: auto}
      classifier: {kind: svm, chunks: {choice: [3, 1, 6]}, most_windows: {choice: [5000, 500]}}
      training: &closed_form {epochs: 1, learning_rate: 0.01, weight_decay: 0, shift: 0, mixup: 0, mask_share: 0}
    pretrained_svm: # only with --set pretrained=NAME
      encoder: {kind: pretrained, model: auto, centre: auto, layer: {choice: [3, 4, 2, 6, 9]}}
      classifier: {kind: svm, chunks: {choice: [2, 1, 4]}, most_windows: 5000}
      training: *closed_form
    logmel_as_recorded: # for when loudness, exact pitch or faint detail is the clue
      encoder: {<<: *logmel, normalise: false, high_hz: null, floor: {log: [1e-7, 1e-3]}}
      classifier: *matchboxnet
    logmel_bc_resnet:
      encoder: *logmel
      classifier: {kind: bc_resnet, width: {choice: [1, 2, 0.5]}}
      training: *varied
    firwin_tc_resnet:
      encoder: {kind: firwin, mode: strided, probes: 2, gain: 1000, centre: auto, kernel: auto, decimation: auto, filters: {choice: [32, 48, 16]}}
      classifier: {kind: tc_resnet, width: {choice: [1, 0.67, 0.34]}}
      training: {speed: auto, noise: auto}
    quantum_kernel:
      encoder: {<<: *logmel, kind: embedding, network: tc_resnet, bands: 40, width: {choice: [1, 0.34]}}
      classifier: {kind: quantum_svm, steps: 2, most_windows: 5000}
      training: {<<: *varied, mixup: 0}
    curve_res8:
      encoder: {kind: curve, curve: {choice: [z, hilbert, sweep]}, order: auto, centre: auto}
      classifier: {kind: res8, width: {choice: [0.72, 0.36, 0.18]}}
      training: {time_masks: 0, frequency_masks: 0, mask_share: 0}
    tfidf_logistic: # only for text
      encoder: {kind: tfidf}
      classifier: {kind: logistic}
      training: {epochs: 12, shift: 0, mixup: 0, mask_share: 0}
search: {strategy: race, minutes: 10}
confirm: {finalists: 2, seeds: 3}
