version: 1
op: cross_entropy
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: odd sizes, rows: 9, vocab: 67}
  - {name: a mean, rows: 9, vocab: 37, reduction: mean}
  - {name: a smoothed sum, rows: 9, vocab: 8, reduction: sum, smoothing: 0.1}
  - {name: no gradient, rows: 5, vocab: 64, logits_grad: false, reduction: mean}
  - {name: a class is ignored, rows: 9, vocab: 5, ignore_index: 2, reduction: mean, smoothing: 0.1}
  - {name: a soft cap, rows: 5, vocab: 33, softcap: 30}
  - {name: a mean of one row or of none, rows: 1, vocab: 7, reduction: mean}
  - {name: one class, rows: 3, vocab: 1, dtype: float32}
  - {name: no rows, rows: 0, vocab: 8, reduction: sum, dtype: float32}
  - {name: gaps between rows, rows: 5, vocab: 16, layout: padded}
  - {name: past a block, rows: 3, vocab: 1031}
  - {name: a count past 8 and 11 bits, rows: 4099, vocab: 3, reduction: mean}
  - {name: a long sum, rows: 2, vocab: 50257}
  - {name: the same smoothed, rows: 2, vocab: 32003, smoothing: 0.1, reduction: mean, dtype: bfloat16}
  - {name: labels past 16 bits, rows: 3, vocab: 131080, dtype: float32}

  # These meet the remaining pairs.
  - {rows: 1, vocab: 1, dtype: float32}
  - {rows: 1, vocab: 33, dtype: float32}
  - {rows: 64, vocab: 1, dtype: float32}
  - {rows: 1, vocab: 129, dtype: float32, layout: transposed}
  - {rows: 256, vocab: 1, dtype: float32}
  - {rows: 129, vocab: 3, dtype: float32, layout: offset}
  - {rows: 4, vocab: 129, reduction: sum, dtype: float32, layout: offset}
  - {rows: 1089, vocab: 1, dtype: float32, layout: transposed}
  - {rows: 1, vocab: 1152, dtype: float32}
  - {rows: 49, vocab: 30, dtype: float32}
  - {rows: 49, vocab: 33, dtype: float32}
  - {rows: 1, vocab: 8193, dtype: float32, layout: padded}
  - {rows: 8257, vocab: 1, reduction: mean, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: float16, layout: padded}
  - {rows: 8320, vocab: 1, dtype: float32, layout: offset}
  - {rows: 195, vocab: 64, reduction: sum, dtype: float16, layout: transposed}
  - {rows: 64, vocab: 256, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: float16, layout: padded}
  - {rows: 256, vocab: 64, dtype: float32, layout: mixed}
  - {rows: 3, vocab: 8193, dtype: float32, layout: mixed}
  - {rows: 3, vocab: 8320, reduction: sum, ignore_index: 0, softcap: 30.0, logits_grad: false, dtype: float32, layout: transposed}
  - {rows: 8320, vocab: 3, dtype: float32, layout: transposed}
  - {rows: 8193, vocab: 4, reduction: sum, dtype: bfloat16}
  - {rows: 4, vocab: 8193, dtype: float32, layout: offset}
  - {rows: 256, vocab: 129, dtype: float32}
  - {rows: 8257, vocab: 4, dtype: float32, layout: mixed}
  - {rows: 33, vocab: 1089, reduction: sum, dtype: float32, layout: transposed}
  - {rows: 33, vocab: 1089, dtype: float32, layout: offset}
  - {rows: 33, vocab: 1152, reduction: mean, dtype: bfloat16, layout: mixed}
  - {rows: 1025, vocab: 49, dtype: float32, layout: padded}
  - {rows: 1089, vocab: 49, reduction: sum, ignore_index: 0, smoothing: 0.1, dtype: float16, layout: offset}
  - {rows: 65601, vocab: 1, reduction: mean, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: bfloat16, layout: transposed}
  - {rows: 1, vocab: 65601, dtype: float32, layout: padded}
  - {rows: 65601, vocab: 1, ignore_index: 0, dtype: float32}
  - {rows: 1, vocab: 65664, ignore_index: 0, smoothing: 0.1, softcap: 30.0, dtype: float32, layout: mixed}
  - {rows: 1, vocab: 65664, reduction: mean, dtype: bfloat16, layout: offset}
  - {rows: 65664, vocab: 1, reduction: sum, ignore_index: 0, dtype: float16, layout: padded}
  - {rows: 1, vocab: 65665, reduction: sum, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: float16, layout: transposed}
  - {rows: 65665, vocab: 1, reduction: sum, dtype: float16, layout: mixed}
  - {rows: 129, vocab: 1025, reduction: mean, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: bfloat16, layout: padded}
  - {rows: 65665, vocab: 3, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: float32, layout: offset}
  - {rows: 1152, vocab: 195, reduction: mean, ignore_index: 0, smoothing: 0.1, softcap: 30.0, logits_grad: false, dtype: bfloat16, layout: mixed}
