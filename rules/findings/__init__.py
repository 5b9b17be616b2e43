"""One file a rule. The registry finds every file here."""
