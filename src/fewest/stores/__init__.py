"""Collections of packed states in native memory: a hash table, a bitmap and a queue."""
