"""Sites of many cameras, and the messages that watching them gives."""
