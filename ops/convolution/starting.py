"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"groups": 1, "pad": 0, "pad_end": 0, "dilation": 1}
TORCH = """
convolve = getattr(torch, f"conv{len(config.window)}d")
return convolve(x.double(), weight.double(), None, config.stride).to(x.dtype)
"""
NUMPY = """
y = 0
for tap in itertools.product(*map(range, config.window)):
    places = (slice(at, at + n * step, step) for at, n, step in zip(tap, config.output[2:], config.stride))
    y = y + (x[:, None][(..., *places)] * weight[(..., *tap, *[None] * len(tap))]).sum(2)
return y
"""
