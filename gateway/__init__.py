"""Sessions: the API, accounts, the queue, the scheduler and the store. It reaches pods only over HTTP."""
