"""The one streaming path, for any detector: input -> blocks of features -> a model -> scored rows and events."""
