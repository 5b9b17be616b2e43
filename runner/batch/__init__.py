"""Running a plan's missing trials, and storing each as it finishes."""
