# yaml-language-server: $schema=study.schema.json
# Firwin on both of the paper's encodings of text, against a linear model on TF-IDF.
name: firwin_text
data:
  source: crowdflower/posts.csv # docs/firwin.md says how to get it
classifier: {kind: mlp, hidden: 64}
training: {epochs: 4, batch_size: 256, learning_rate: {log: [3e-3, 1e-2]}}
candidates:
  grid:
    released:
      encoder: {kind: firwin, text: released, filters: 16, kernel: 31, chunks: 8}
    class_tfidf:
      encoder: {kind: firwin, text: tfidf, filters: 16, kernel: 5, chunks: 1, vocabulary: 7000}
    linear:
      encoder: {kind: tfidf, vocabulary: {choice: [4000, 8000, 16000]}}
      classifier: {kind: logistic}
      training: {epochs: 6, label_smoothing: 0, learning_rate: {log: [0.01, 0.04]}}
search: {trials: 9, minutes: 45, objectives: [accuracy]}
confirm: {seeds: 0, cells: true}
