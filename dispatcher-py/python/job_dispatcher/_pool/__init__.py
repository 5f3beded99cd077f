"""The Python half of the pools. The rules are in the compiled half."""
