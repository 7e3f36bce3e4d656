"""Random whole programs, since the runtime's optimizer only goes wrong on combinations.

`steps` writes them, `bounds` knows how far a right answer may be from NumPy's, and `shrinking`
cuts a failure down.
"""
