"""Looking at it: the terminal reviewer."""
