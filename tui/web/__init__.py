"""The report as one web page, which works offline."""
