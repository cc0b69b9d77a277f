"""A trained model on disk: `model.json` and safetensors files, with no pickle."""
