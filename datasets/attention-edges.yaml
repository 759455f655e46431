# Hostile attention. `kernsweep audit attention-edges --all` shows which faults it catches.
#
# Most kernels take few features, so each comes alone, with heads of 64 or 128, before it comes with others.
# A row is crossed with the axes that it does not set. Cheap, telling rows come first.
version: 1
op: attention
description: hostile cases, the small ones first, that meet every pair of features
axes:
  causal: [none, top_left, bottom_right]
cases:
  # Lengths on either side of a tile.
  - {name: self-attention, batch: 2, heads: 3, q_len: 37, dtype: float16}
  - {name: self-attention, batch: 2, heads: 3, q_len: 37, dtype: bfloat16}
  - {name: self-attention, batch: 2, heads: 3, q_len: 37, dtype: float32}
  - {name: whole tiles, heads: 2, q_len: 128, dtype: float16}
  - {name: whole tiles, heads: 2, q_len: 128, dtype: bfloat16}
  - {name: a tail of one, q_len: 129, head_dim: 128, dtype: float16}
  - {name: a tail of one, q_len: 129, head_dim: 128, dtype: bfloat16}
  - {name: several tiles, q_len: 289, dtype: float16}
  - {name: several tiles, q_len: 289, dtype: bfloat16}
  - {name: one token, batch: 3, heads: 2, q_len: 1, dtype: float16}
  - {name: two tokens, batch: 3, heads: 2, q_len: 2, dtype: bfloat16}
  - {name: fewer queries, batch: 2, q_len: 13, kv_len: 203, dtype: float16}
  - {name: fewer queries, batch: 2, q_len: 13, kv_len: 203, dtype: bfloat16}
  - {name: more queries, batch: 2, q_len: 150, kv_len: 17, dtype: float16}
  - {name: more queries, batch: 2, q_len: 150, kv_len: 17, dtype: bfloat16}
  - {name: one more key, q_len: 64, kv_len: 65, causal: top_left, dtype: float16}
  - {name: one more key, q_len: 64, kv_len: 65, causal: bottom_right, dtype: float16}
  - {name: one query, batch: 2, heads: 3, q_len: 1, kv_len: 239, dtype: float16}
  - {name: one query, batch: 2, heads: 3, q_len: 1, kv_len: 239, dtype: bfloat16}
  - {name: one key, heads: 2, q_len: 139, kv_len: 1, dtype: float16}
  - {name: no key, batch: 2, q_len: 3, kv_len: 0, causal: none, dtype: float16}
  - {name: no query, batch: 2, q_len: 0, kv_len: 3, causal: none, dtype: float16}
  - {name: no sequence, batch: 0, q_len: 3, causal: none, dtype: float16}

  # Heads.
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 1, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 8, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 16, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 19, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 32, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 40, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 72, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 80, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 96, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 160, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 192, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 256, causal: none, dtype: bfloat16}
  - {name: head sizes, heads: 2, q_len: 35, head_dim: 512, causal: none, dtype: bfloat16}
  - {name: float32 heads, q_len: 70, head_dim: 3, causal: none, dtype: float32}
  - {name: float32 heads, q_len: 70, head_dim: 32, causal: none, dtype: float32}
  - {name: float32 heads, q_len: 70, head_dim: 128, causal: none, dtype: float32}
  - {name: float32 heads, q_len: 70, head_dim: 256, causal: none, dtype: float32}
  - {name: smaller values, heads: 2, q_len: 45, head_dim: 192, v_dim: 128, causal: top_left, dtype: float16}
  - {name: smaller values, heads: 2, q_len: 45, head_dim: 192, v_dim: 128, causal: top_left, dtype: bfloat16}
  - {name: larger values, heads: 2, q_len: 45, v_dim: 128, causal: none, dtype: float16}
  - {name: larger values, heads: 2, q_len: 45, v_dim: 256, causal: none, dtype: float16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 1, q_len: 21, causal: top_left, dtype: float16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 1, q_len: 21, causal: top_left, dtype: bfloat16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 2, q_len: 21, causal: top_left, dtype: float16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 2, q_len: 21, causal: top_left, dtype: bfloat16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 3, q_len: 21, causal: top_left, dtype: float16}
  - {name: grouped heads, batch: 2, heads: 6, kv_heads: 3, q_len: 21, causal: top_left, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 8, kv_heads: 2, q_len: 1, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 8, kv_heads: 2, q_len: 3, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 14, kv_heads: 2, q_len: 1, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 14, kv_heads: 2, q_len: 3, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 48, kv_heads: 2, q_len: 1, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: grouped decode, batch: 2, heads: 48, kv_heads: 2, q_len: 3, kv_len: 70, causal: none, dtype: bfloat16}
  - {name: own scale, heads: 2, q_len: 40, causal: none, scale: 1, dtype: float16}
  - {name: own scale, heads: 2, q_len: 40, causal: none, scale: 0.01, dtype: float16}
  - {name: own scale, heads: 2, q_len: 40, causal: none, scale: 0.3, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 4, q_len: 19, causal: none, layout: bshd, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 4, q_len: 19, causal: none, layout: fused_qkv, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 4, q_len: 19, causal: none, layout: padded, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 2, q_len: 19, causal: none, layout: bshd, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 2, q_len: 19, causal: none, layout: fused_qkv, dtype: float16}
  - {name: layouts, batch: 2, heads: 4, kv_heads: 2, q_len: 19, causal: none, layout: padded, dtype: float16}

  # Windows, caps, biases and sinks.
  - {name: sliding window, q_len: 200, causal: top_left, window_left: 0, dtype: float16}
  - {name: sliding window, q_len: 200, causal: top_left, window_left: 1, dtype: float16}
  - {name: sliding window, q_len: 200, causal: top_left, window_left: 63, dtype: float16}
  - {name: sliding window, q_len: 200, causal: top_left, window_left: 128, dtype: float16}
  - {name: sliding window, q_len: 200, causal: bottom_right, window_left: 0, dtype: float16}
  - {name: sliding window, q_len: 200, causal: bottom_right, window_left: 1, dtype: float16}
  - {name: sliding window, q_len: 200, causal: bottom_right, window_left: 63, dtype: float16}
  - {name: sliding window, q_len: 200, causal: bottom_right, window_left: 128, dtype: float16}
  - {name: window over tiles, q_len: 530, causal: top_left, window_left: 100, dtype: float16}
  - {name: window over tiles, q_len: 530, causal: top_left, window_left: 100, dtype: bfloat16}
  - {name: window on a cache, q_len: 1, kv_len: 400, causal: bottom_right, window_left: 127, dtype: bfloat16}
  - {name: window on a cache, q_len: 9, kv_len: 400, causal: bottom_right, window_left: 127, dtype: bfloat16}
  - {name: window past the keys, q_len: 150, kv_len: 40, window_left: 9, dtype: float16}
  - {name: two-sided window, q_len: 140, kv_len: 140, causal: none, window_left: 30, window_right: 0, dtype: bfloat16}
  - {name: two-sided window, q_len: 140, kv_len: 140, causal: none, window_left: 30, window_right: 7, dtype: bfloat16}
  - {name: two-sided window, q_len: 140, kv_len: 170, causal: none, window_left: 30, window_right: 0, dtype: bfloat16}
  - {name: two-sided window, q_len: 140, kv_len: 170, causal: none, window_left: 30, window_right: 7, dtype: bfloat16}
  - {name: right window alone, q_len: 90, kv_len: 50, causal: none, window_right: 0, dtype: float16}
  - {name: right window alone, q_len: 90, kv_len: 50, causal: none, window_right: 5, dtype: float16}
  - {name: right window alone, q_len: 90, kv_len: 90, causal: none, window_right: 0, dtype: float16}
  - {name: right window alone, q_len: 90, kv_len: 90, causal: none, window_right: 5, dtype: float16}
  - {name: window wider than all, q_len: 30, causal: none, window_left: 30, window_right: 1000, dtype: float16}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 2, dtype: float16}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 2, dtype: bfloat16}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 2, dtype: float32}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 50, dtype: float16}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 50, dtype: bfloat16}
  - {name: softcap, heads: 2, q_len: 60, causal: top_left, softcap: 50, dtype: float32}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 24, causal: none, bias: dense, dtype: float16}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 24, causal: none, bias: dense, dtype: bfloat16}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 24, causal: none, bias: dense, dtype: float32}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 300, causal: none, bias: dense, dtype: float16}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 300, causal: none, bias: dense, dtype: bfloat16}
  - {name: dense bias, batch: 2, heads: 2, q_len: 24, kv_len: 300, causal: none, bias: dense, dtype: float32}
  - {name: alibi, heads: 4, kv_heads: 2, q_len: 33, kv_len: 50, bias: alibi, dtype: bfloat16}
  - {name: alibi, heads: 4, kv_heads: 2, q_len: 33, kv_len: 50, bias: alibi, dtype: float32}
  - {name: cap and bias, heads: 2, q_len: 30, causal: none, softcap: 5, bias: dense, dtype: float16}
  - {name: cap and bias, heads: 2, q_len: 30, causal: none, softcap: 5, bias: alibi, dtype: float16}
  - {name: sinks, heads: 4, kv_heads: 2, q_len: 40, kv_len: 20, causal: bottom_right, sinks: true, dtype: float16}
  - {name: sinks, heads: 4, kv_heads: 2, q_len: 40, kv_len: 20, causal: bottom_right, sinks: true, dtype: bfloat16}
  - {name: sinks, heads: 4, kv_heads: 2, q_len: 40, kv_len: 140, causal: bottom_right, sinks: true, dtype: float16}
  - {name: sinks, heads: 4, kv_heads: 2, q_len: 40, kv_len: 140, causal: bottom_right, sinks: true, dtype: bfloat16}

  # Sequences of several lengths. From three on, some are empty.
  - {name: varlen, batch: 1, heads: 2, q_len: 45, causal: none, packing: varlen, dtype: float16}
  - {name: varlen, batch: 1, heads: 2, q_len: 45, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen, batch: 2, heads: 2, q_len: 45, causal: none, packing: varlen, dtype: float16}
  - {name: varlen, batch: 2, heads: 2, q_len: 45, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen, batch: 3, heads: 2, q_len: 45, causal: none, packing: varlen, dtype: float16}
  - {name: varlen, batch: 3, heads: 2, q_len: 45, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen, batch: 9, heads: 2, q_len: 45, causal: none, packing: varlen, dtype: float16}
  - {name: varlen, batch: 9, heads: 2, q_len: 45, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen over tiles, batch: 5, q_len: 270, head_dim: 128, causal: bottom_right, packing: varlen, dtype: bfloat16}
  - {name: varlen on a cache, batch: 8, heads: 4, kv_heads: 2, q_len: 12, kv_len: 140, packing: varlen, dtype: bfloat16}
  - {name: varlen with few keys, batch: 9, q_len: 70, kv_len: 1, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen with few keys, batch: 9, q_len: 70, kv_len: 9, causal: bottom_right, packing: varlen, dtype: float16}
  - {name: varlen with large heads, batch: 8, q_len: 9, kv_len: 20, head_dim: 256, causal: none, packing: varlen, dtype: bfloat16}
  - {name: paged, batch: 2, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 16, layout: bshd, dtype: float16}
  - {name: paged, batch: 2, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 1, layout: bshd, dtype: float16}
  - {name: paged, batch: 2, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 5, layout: bshd, dtype: float16}
  - {name: paged, batch: 9, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 16, layout: bshd, dtype: float16}
  - {name: paged, batch: 9, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 1, layout: bshd, dtype: float16}
  - {name: paged, batch: 9, heads: 4, kv_heads: 2, q_len: 1, kv_len: 75, causal: bottom_right, packing: paged, page_size: 5, layout: bshd, dtype: float16}
  - {name: whole pages, batch: 4, heads: 2, q_len: 1, kv_len: 512, causal: bottom_right, packing: paged, page_size: 16, dtype: bfloat16}
  - {name: whole pages, batch: 4, heads: 2, q_len: 1, kv_len: 512, causal: bottom_right, packing: paged, page_size: 256, dtype: bfloat16}
  - {name: paged with several queries, batch: 5, q_len: 4, kv_len: 300, causal: bottom_right, packing: paged, page_size: 64, dtype: float16}
  - {name: paged with several queries, batch: 5, q_len: 4, kv_len: 300, causal: bottom_right, packing: paged, page_size: 64, dtype: bfloat16}
  - {name: paged with several queries, batch: 5, q_len: 4, kv_len: 300, causal: bottom_right, packing: paged, page_size: 256, dtype: float16}
  - {name: paged with several queries, batch: 5, q_len: 4, kv_len: 300, causal: bottom_right, packing: paged, page_size: 256, dtype: bfloat16}

  # Long rows, where kernels split the keys.
  - {name: a thousand keys, q_len: 1, kv_len: 1025, causal: bottom_right, dtype: float16}
  - {name: a thousand keys, q_len: 1, kv_len: 1025, causal: bottom_right, dtype: bfloat16}
  - {name: a thousand keys, q_len: 1, kv_len: 1025, causal: bottom_right, dtype: float32}
  - {name: a thousand keys, q_len: 7, kv_len: 1025, causal: bottom_right, dtype: float16}
  - {name: a thousand keys, q_len: 7, kv_len: 1025, causal: bottom_right, dtype: bfloat16}
  - {name: a thousand keys, q_len: 7, kv_len: 1025, causal: bottom_right, dtype: float32}
  - {name: a wide window, q_len: 5, kv_len: 5000, causal: bottom_right, window_left: 1024, dtype: bfloat16}
  - {name: a wide window, q_len: 5, kv_len: 5000, causal: bottom_right, window_left: 4095, dtype: bfloat16}
  - {name: sinks in a long row, heads: 2, kv_heads: 1, q_len: 1, kv_len: 3000, causal: none, sinks: true, dtype: float16}
  - {name: many pages, batch: 2, q_len: 1, kv_len: 4099, causal: bottom_right, packing: paged, page_size: 16, dtype: bfloat16}
  - {name: many pages, batch: 2, q_len: 1, kv_len: 4099, causal: bottom_right, packing: paged, page_size: 256, dtype: bfloat16}
  - {name: a thousand tokens, q_len: 1025, causal: none, dtype: bfloat16}
  - {name: a thousand tokens, q_len: 1025, causal: top_left, dtype: bfloat16}
  - {name: many keys, q_len: 2, kv_len: 8321, causal: none, dtype: float16}
  - {name: many keys, q_len: 2, kv_len: 8321, causal: none, dtype: bfloat16}
  - {name: many queries, q_len: 8449, kv_len: 3, causal: none, dtype: float16}
  - {name: many queries, q_len: 8449, kv_len: 3, causal: none, dtype: bfloat16}
  - {name: a long decode, q_len: 1, kv_len: 32768, causal: none, dtype: bfloat16}
  - {name: a long cache, q_len: 3, kv_len: 32771, causal: bottom_right, dtype: bfloat16}
  - {name: two thousand tokens, q_len: 2049, head_dim: 128, causal: top_left, dtype: float16}
