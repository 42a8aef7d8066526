from dmiml.selectors.regression import forward_regression as auto  # noqa: F401
