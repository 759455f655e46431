"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"mode": "sum"}
TORCH = "return x.double().sum(config.axes, keepdim=True).to(x.dtype)"
NUMPY = "return x.sum(config.axes, keepdims=True)"
