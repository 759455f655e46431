"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"parameters": "both"}
TORCH = """
wide, dims = x.double(), tuple(range(config.axis, x.ndim))
centred = wide if config.rms else wide - wide.mean(dims, keepdim=True)
rstd = (centred.square().mean(dims, keepdim=True) + config.epsilon).rsqrt()
return (centred * rstd * weight + bias).to(x.dtype)
"""
NUMPY = """
dims = tuple(range(config.axis, x.ndim))
centred = x if config.rms else x - x.mean(dims, keepdims=True)
return centred / np.sqrt((centred * centred).mean(dims, keepdims=True) + config.epsilon) * weight + bias
"""
