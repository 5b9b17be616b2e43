"""The failure tags. The rule for the tag `x` is the function `x` in the file `x.py`."""
