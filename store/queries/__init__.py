"""Questions that the commands and screens ask of the store, one topic a file."""
