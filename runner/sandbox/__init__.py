"""Where agents' commands run: one of Harbor's back ends, or our own on bubblewrap."""
