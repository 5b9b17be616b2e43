"""What `runner summary` and `runner compare` print, and the files that they read."""
