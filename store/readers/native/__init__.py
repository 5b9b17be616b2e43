"""Agents' own logs, one file each. A reader turns its log into ATIF, and adds what ATIF has no field for."""
