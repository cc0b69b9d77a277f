"""What one request may cost."""

MAX_BODY_BYTES = 64 * 2**20
MAX_SECONDS = 120
MAX_QUEUED_REQUESTS = 256
