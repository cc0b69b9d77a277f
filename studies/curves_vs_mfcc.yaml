# yaml-language-server: $schema=study.schema.json
# The curve paper's main table at a small budget: every encoder gets the same network, training and three seeds.
name: curves_vs_mfcc
data:
  source: demo # synthetic; pass --data for real recordings
classifier: {kind: res8, width: 0.72}
training: {epochs: 8, learning_rate: 0.008, mixup: 0.2}
candidates:
  grid:
    mfcc:
      encoder: {kind: mfcc}
    curve:
      encoder:
        kind: curve
        curve: {grid: [z, hilbert, gray, h, optr, sweep, scan, diagonal]}
        order: 5
search: {trials: 9}
confirm: {finalists: 3, seeds: 3, cells: true}
