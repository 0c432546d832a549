"""The pages that people use. They read and change the farm through its API, as any other client does."""
