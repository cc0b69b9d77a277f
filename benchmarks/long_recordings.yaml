# One small model, to compare ways of reading recordings that are longer than a window.
name: long_recordings
data: {source: demo}
encoder: {kind: logmel, hop_ms: 20}
classifier: {kind: tc_resnet, width: 0.67}
training: {epochs: 12, time_masks: 2, frequency_masks: 2}
confirm: {test: false}
