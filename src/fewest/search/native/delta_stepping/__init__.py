"""Dijkstra's algorithm on all threads, for a large ranked space with integer costs.

    search, shards, buckets    the Python side: when it runs, its memory, the width of a bucket
    kernel, expansion          the loop of every thread, and its vector code
    balancing                  how the threads come to finish their steps together
    one_path, backward_pass    how the costs lead to the path that the order of ties gives

This is delta-stepping (Meyer and Sanders 2003): the open states whose costs share a *bucket* are
expanded together, and one that then gets cheaper is expanded again. It fills a narrow cell table
with costs alone, so it need keep no order of ties.

The ranks are dealt out in blocks to *shards*, each with an open list of its own. Only a block's
shard writes its cells, which so stay in one core's cache. The few offers that cross from one shard
to another travel by mailbox, and the shards wait for each other's mail after every step.
"""
