"""One file for each problem, which sets `PROBLEM`. To add a problem, add a file."""
