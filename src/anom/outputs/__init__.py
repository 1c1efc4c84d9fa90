"""Tables, the report, clips, and messages to other systems."""
