"""Pictures of a search: a page to step through, plots and terminal bars."""
