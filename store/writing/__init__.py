"""Everything that changes the store: trials, findings and labels."""
