"""Start Ray safely, and know what the machine can give it."""
