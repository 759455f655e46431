"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"out_dtype": "auto", "batch": 0, "alpha": 1, "beta": 0, "bias": False, "scaling": "none"}
TORCH = "return (a.double() @ b.double()).to(a.dtype)"
NUMPY = "return a @ b"
