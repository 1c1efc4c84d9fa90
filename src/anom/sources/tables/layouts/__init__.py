"""The layouts that track tables come in, one file each. `choice.py` says which an input has."""
