"""Results that owe nothing to ``chapter17``, for the tests to hold it to."""
