"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"batch": 0, "alpha": 1, "beta": 0, "bias": False, "scaling": "none"}
TORCH = "return (a.double() @ b.double()).to(getattr(torch, config.out_dtype))"
NUMPY = "return (a @ b).astype(config.out_dtype)"
