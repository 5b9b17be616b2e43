"""What an agent looked at that its task did not give it."""
