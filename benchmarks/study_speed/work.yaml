# What `compare.py` times. Every system gets the same networks, data, splits, training and seeds.
training: {batch_size: 32, shift: 0.125, label_smoothing: 0.1, weight_decay: 0.05, warmup: 0.2}

fixed:
  data: speech_commands_mini
  epochs: 2
  configurations:
    - {encoder: {kind: logmel}, classifier: {kind: tc_resnet}, learning_rate: 0.005}
    - {encoder: {kind: logmel}, classifier: {kind: tc_resnet, width: 0.5}, learning_rate: 0.01}
    - {encoder: {kind: logmel}, classifier: {kind: tc_resnet, depth: 14}, learning_rate: 0.005}
    - {encoder: {kind: logmel, bands: 64}, classifier: {kind: tc_resnet, width: 1.5}, learning_rate: 0.003}
    - {encoder: {kind: logmel, hop_ms: 20}, classifier: {kind: bc_resnet}, learning_rate: 0.01}
    - {encoder: {kind: logmel}, classifier: {kind: res8, width: 0.72}, learning_rate: 0.01}
    - {encoder: {kind: mfcc}, classifier: {kind: tc_resnet}, learning_rate: 0.005}
    - {encoder: {kind: mfcc}, classifier: {kind: matchboxnet}, learning_rate: 0.005}
    - {encoder: {kind: mfcc}, classifier: {kind: matchboxnet, width: 0.5}, learning_rate: 0.01}
    - {encoder: {kind: mfcc}, classifier: {kind: res8}, learning_rate: 0.005}
    - {encoder: {kind: curve, order: 4}, classifier: {kind: res8}, learning_rate: 0.005}
    - {encoder: {kind: curve, order: 5}, classifier: {kind: res8}, learning_rate: 0.005}
    - {encoder: {kind: curve, order: 5, curve: hilbert}, classifier: {kind: res8, width: 0.72}, learning_rate: 0.01}
    - {encoder: {kind: curve, order: 6}, classifier: {kind: res8, width: 0.72}, learning_rate: 0.005}
    - {encoder: {kind: firwin, mode: strided, filters: 24}, classifier: {kind: tc_resnet}, learning_rate: 0.005}
    - {encoder: {kind: firwin, mode: strided, filters: 16, chunks: 20}, classifier: {kind: mlp}, learning_rate: 0.005}

search:
  learning_rate: [1e-3, 2e-2]
  width: [0.5, 1.0, 1.5]
  candidates:
    curve: {encoder: {kind: curve}, classifier: {kind: res8}}
    logmel: {encoder: {kind: logmel}, classifier: {kind: tc_resnet}}
    mfcc: {encoder: {kind: mfcc}, classifier: {kind: matchboxnet}}
  give_up_after_seconds: 240
  data: # validation scores to reach
    speech_commands_mini: {epochs: 8, score: accuracy, threshold: 0.93}
    lithuanian/paper_split.csv: {epochs: 40, score: accuracy, threshold: 0.93}
    crema_d/clips.csv: {epochs: 6, score: balanced_accuracy, threshold: 0.65}
