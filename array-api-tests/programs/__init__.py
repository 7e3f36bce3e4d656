"""Random whole programs, since the runtime's optimizer only goes wrong on combinations.

`steps` writes them, `bounds` knows how far a right answer may be from NumPy's, `transformed`
puts some under a transform, and `shrinking` cuts a failure down.
"""
