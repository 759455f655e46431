"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"mode": "relu"}
TORCH = "return x.relu()"
NUMPY = "return np.maximum(x, 0)"
