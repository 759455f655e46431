"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TORCH = """
return (x.double().log_softmax if config.log else x.double().softmax)(config.axis).to(x.dtype)
"""
NUMPY = """
shifted = x - x.max(config.axis, keepdims=True)
total = np.exp(shifted).sum(config.axis, keepdims=True)
return shifted - np.log(total) if config.log else np.exp(shifted) / total
"""
