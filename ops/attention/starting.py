"""What `kernsweep new` puts in a wrapper, for the user's kernel to replace."""

TAKES = {"causal": ["none", "top_left"], "window_left": -1, "window_right": -1, "softcap": 0}
TORCH = """
wide, is_causal = (q.float(), k.float(), v.float()), config.causal == "top_left"
attend = torch.nn.functional.scaled_dot_product_attention
return attend(*wide, is_causal=is_causal, scale=config.scale, enable_gqa=True).to(q.dtype)
"""
NUMPY = """
k, v = k.repeat(config.group, 1), v.repeat(config.group, 1)
scores = (q[:, :, :, None] * k[:, :, None]).sum(4) * config.scale
if config.causal == "top_left":
    scores = np.where(np.tri(config.q_len, config.kv_len) > 0, scores, -np.inf)
weights = np.exp(scores - scores.max(3, keepdims=True))
return (weights[..., None] * v[:, :, None]).sum(3) / weights.sum(3, keepdims=True)
"""
