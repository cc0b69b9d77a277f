"""The study file, the search that it describes, and the confirmation of its winner."""
