# yaml-language-server: $schema=../study.schema.json
# 13 emotions in CrowdFlower's posts, in the released encoding and the one that the paper describes.
# Vu, Lim and Phan's protocol in full, corrected and sized for GPUs. docs/firwin.md says how to get the data.
name: paper_firwin_text
data: {source: crowdflower/posts.csv, test_share: 0.2}
encoder: {kind: firwin, preset: text, text: {grid: [released, tfidf]}, norm: {grid: [batch, paper]}}
classifier: {kind: lstm, units: [64, 64], hidden: 256, activation: prelu}
training:
  optimizer: radam
  schedule: one_cycle
  learning_rate: {log: [3e-3, 3e-2]}
  batch_size: {choice: [16, 32, 64, 128]}
  epochs: 500
  label_smoothing: 0
  shift: 0
search: {trials: 8, objectives: [accuracy]}
confirm: {finalists: 1, seeds: 3, cells: true}
