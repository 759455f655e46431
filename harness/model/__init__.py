"""The words of the product as types: op, axis, tensor, fill, case, settings, record."""
