"""`runner batch`: plan the trials, run those that are missing, and store each as it finishes."""
