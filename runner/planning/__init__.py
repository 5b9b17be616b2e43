"""What is to run: the user's spec, its variants, the job's folder and the trials that belong in it."""
