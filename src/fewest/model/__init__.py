"""What every other package shares: moves, options, results and errors."""
