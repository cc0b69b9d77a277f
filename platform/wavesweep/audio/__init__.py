"""Sound as samples: decoding, resampling and windows."""
