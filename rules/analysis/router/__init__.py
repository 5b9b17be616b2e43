"""The causal intervention router: when a refresh is worth its risk."""
