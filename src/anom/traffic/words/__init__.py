"""Track points as motion words, and the links that join fragments into vehicles."""
