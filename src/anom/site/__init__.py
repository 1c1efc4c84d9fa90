"""Sites of many cameras: their file, batches of their recordings, and watching them."""
