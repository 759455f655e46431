"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"training": True, "mode": "spatial"}
TORCH = """
dims, by_channel = (0, *range(2, x.ndim)), (-1, *[1] * (x.ndim - 2))
centred = (wide := x.double()) - wide.mean(dims, keepdim=True)
rstd = (centred.square().mean(dims, keepdim=True) + config.epsilon).rsqrt()
return (centred * rstd * weight.view(by_channel) + bias.view(by_channel)).to(x.dtype)
"""
NUMPY = """
dims, by_channel = (0, *range(2, x.ndim)), (-1, *[1] * (x.ndim - 2))
centred = x - x.mean(dims, keepdims=True)
normal = centred / np.sqrt((centred * centred).mean(dims, keepdims=True) + config.epsilon)
return normal * weight.reshape(by_channel) + bias.reshape(by_channel)
"""
