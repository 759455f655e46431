"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"mode": "max", "pad": 0, "pad_end": 0, "dilation": 1, "ceil_mode": False}
TORCH = """
pool = getattr(torch.nn.functional, f"max_pool{len(config.window)}d")
return pool(x.double(), config.window, config.stride).to(x.dtype)
"""
NUMPY = """
for dim, (window, stride) in enumerate(zip(config.window, config.stride), 2):
    taps = stride * np.arange(config.output[dim])[:, None] + np.arange(window)
    x = np.take(x, taps, dim).max(dim + 1)
return x
"""
