"""Live cameras, and sites of many."""
