"""Ray Serve: each champion as an encoder and a classifier, behind one HTTP API."""
