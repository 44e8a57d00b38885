"""Sets of packed states in files, divided by hash so that each part fits in memory."""
