"""MLflow: a mirror of each study, the winner as a model, and the registry of champions."""
