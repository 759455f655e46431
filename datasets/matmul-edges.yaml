# Hostile matrix products. `kernsweep audit matmul-edges --all` shows which faults they catch.
#
# A kernel may take one kind of scale, aligned sizes and no epilogue, so each hostile feature comes alone before it
# comes with others. A row is crossed with the axes that it does not set; its anchor sets all but one to three.
version: 1
op: matmul
description: hostile cases, the small ones first, that meet every pair of features
x-anchors:
  - &plain {dtype: float32, scaling: none, a_layout: row, b_layout: row}
  - &types {scaling: none, a_layout: row, b_layout: row}
  - &transposes {scaling: none}
  - &scales {dtype: float8_e4m3fn, a_layout: row, b_layout: column}
  - &scaled-transposes {dtype: float8_e4m3fn}
axes:
  dtype: [float32, float16, bfloat16, float8_e4m3fn, int8]
  scaling: [tensor, row, block]
  a_layout: [row, column]
  b_layout: [row, column]
cases:
  # Sizes that are odd and all different, then aligned ones with and without tails.
  - {name: odd, m: 5, n: 7, k: 19, <<: *types}
  - {name: odd, m: 5, n: 7, k: 19, <<: *scales}
  - {name: one tile, m: 16, n: 16, k: 32, <<: *types}
  - {name: one tile, m: 16, n: 16, k: 32, <<: *scales}
  - {name: aligned with tails, m: 40, n: 80, k: 144, <<: *types}
  - {name: aligned with tails, m: 40, n: 80, k: 144, <<: *scales}
  - {name: a tail of one each way, m: 33, n: 65, k: 129, <<: *types}
  - {name: a tail of one each way, m: 33, n: 65, k: 129, <<: *scales}
  - {name: square, m: 64, n: 64, k: 64, <<: *types}
  - {name: square, m: 64, n: 64, k: 64, <<: *scales}
  - {name: long tails, m: 31, n: 63, k: 95, <<: *types}
  - {name: long tails, m: 31, n: 63, k: 95, <<: *scales}
  - {name: whole blocks, m: 8, n: 256, k: 256, <<: *types}
  - {name: whole blocks, m: 8, n: 256, k: 256, <<: *scales}
  - {name: tails past a block, m: 130, n: 144, k: 272, <<: *types}
  - {name: tails past a block, m: 130, n: 144, k: 272, <<: *scales}

  # Vectors, and nothing at all.
  - {name: scalars, m: 1, n: 1, k: 1, <<: *types}
  - {name: scalars, m: 1, n: 1, k: 1, <<: *scales}
  - {name: dot product, m: 1, n: 1, k: 300, <<: *types}
  - {name: dot product, m: 1, n: 1, k: 300, <<: *scales}
  - {name: one row, m: 1, n: 144, k: 272, <<: *types}
  - {name: one row, m: 1, n: 144, k: 272, <<: *scales}
  - {name: one odd row, m: 1, n: 37, k: 131, <<: *types}
  - {name: one odd row, m: 1, n: 37, k: 131, <<: *scales}
  - {name: one column, m: 37, n: 1, k: 131, <<: *types}
  - {name: one column, m: 37, n: 1, k: 131, <<: *scales}
  - {name: outer product, m: 19, n: 23, k: 1, <<: *types}
  - {name: outer product, m: 19, n: 23, k: 1, <<: *scales}
  - {name: two terms, m: 9, n: 8, k: 2, <<: *types}
  - {name: less than a vector, m: 3, n: 2, k: 7, <<: *types}
  - {name: no terms, m: 16, n: 16, k: 0, <<: *types}
  - {name: no terms, m: 16, n: 16, k: 0, <<: *scales}
  - {name: no terms but an epilogue, m: 3, n: 5, k: 0, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: no terms but an epilogue, m: 3, n: 5, k: 0, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: no terms but a bias, m: 16, n: 16, k: 0, bias: true, <<: *types}
  - {name: no terms but c, m: 16, n: 16, k: 0, beta: -2, <<: *types}
  - {name: no rows, m: 0, n: 16, k: 16, <<: *types}
  - {name: no rows, m: 0, n: 16, k: 16, <<: *scales}
  - {name: no columns, m: 16, n: 0, k: 16, <<: *types}
  - {name: no columns, m: 16, n: 0, k: 16, <<: *scales}
  - {name: no rows in a batch, m: 0, n: 5, k: 3, batch: 2, alpha: 3, beta: -2, bias: true, <<: *types}

  # Layouts: the four transposes, and each tensor alone with gaps or off alignment.
  - {name: odd transposes, m: 19, n: 35, k: 67, <<: *transposes}
  - {name: odd transposes, m: 19, n: 35, k: 67, <<: *scaled-transposes}
  - {name: odd with a padded, m: 19, n: 35, k: 67, a_layout: padded, <<: *types}
  - {name: odd with a offset, m: 19, n: 35, k: 67, a_layout: offset, <<: *types}
  - {name: odd with b padded, m: 19, n: 35, k: 67, b_layout: padded, <<: *types}
  - {name: odd with b offset, m: 19, n: 35, k: 67, b_layout: offset, <<: *types}
  - {name: odd with y padded, m: 19, n: 35, k: 67, y_layout: padded, <<: *types}
  - {name: odd with y offset, m: 19, n: 35, k: 67, y_layout: offset, <<: *types}
  - {name: odd with y by columns, m: 19, n: 35, k: 67, y_layout: column, <<: *types}
  - {name: aligned transposes, m: 24, n: 48, k: 80, <<: *transposes}
  - {name: aligned transposes, m: 24, n: 48, k: 80, <<: *scaled-transposes}
  - {name: aligned with a padded, m: 24, n: 48, k: 80, a_layout: padded, <<: *types}
  - {name: aligned with a offset, m: 24, n: 48, k: 80, a_layout: offset, <<: *types}
  - {name: aligned with b padded, m: 24, n: 48, k: 80, b_layout: padded, <<: *types}
  - {name: aligned with b offset, m: 24, n: 48, k: 80, b_layout: offset, <<: *types}
  - {name: aligned with y padded, m: 24, n: 48, k: 80, y_layout: padded, <<: *types}
  - {name: aligned with y offset, m: 24, n: 48, k: 80, y_layout: offset, <<: *types}
  - {name: aligned with y by columns, m: 24, n: 48, k: 80, y_layout: column, <<: *types}
  - {name: one row transposes, m: 1, n: 48, k: 80, <<: *transposes}
  - {name: one row with a padded, m: 1, n: 48, k: 80, a_layout: padded, <<: *plain}
  - {name: one row with a offset, m: 1, n: 48, k: 80, a_layout: offset, <<: *plain}
  - {name: one row with b padded, m: 1, n: 48, k: 80, b_layout: padded, <<: *plain}
  - {name: one row with b offset, m: 1, n: 48, k: 80, b_layout: offset, <<: *plain}
  - {name: one row with y padded, m: 1, n: 48, k: 80, y_layout: padded, <<: *plain}
  - {name: one row with y offset, m: 1, n: 48, k: 80, y_layout: offset, <<: *plain}
  - {name: one row with y by columns, m: 1, n: 48, k: 80, y_layout: column, <<: *types}
  - {name: one column transposes, m: 21, n: 1, k: 80, <<: *transposes}
  - {name: one column with a padded, m: 21, n: 1, k: 80, a_layout: padded, <<: *plain}
  - {name: one column with a offset, m: 21, n: 1, k: 80, a_layout: offset, <<: *plain}
  - {name: one column with b padded, m: 21, n: 1, k: 80, b_layout: padded, <<: *plain}
  - {name: one column with b offset, m: 21, n: 1, k: 80, b_layout: offset, <<: *plain}
  - {name: one column with y padded, m: 21, n: 1, k: 80, y_layout: padded, <<: *plain}
  - {name: one column with y offset, m: 21, n: 1, k: 80, y_layout: offset, <<: *plain}
  - {name: one column with y by columns, m: 21, n: 1, k: 80, y_layout: column, <<: *types}
  - {name: square transposes, m: 32, n: 32, k: 32, <<: *transposes}
  - {name: everything column, m: 19, n: 35, k: 67, a_layout: column, b_layout: column, y_layout: column, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: everything column, m: 19, n: 35, k: 67, a_layout: column, b_layout: column, y_layout: column, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: c column, m: 24, n: 48, k: 80, y_layout: column, beta: 1, <<: *types}
  - {name: everything padded, m: 19, n: 35, k: 67, a_layout: padded, b_layout: padded, y_layout: padded, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: everything padded, m: 19, n: 35, k: 67, a_layout: padded, b_layout: padded, y_layout: padded, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: c padded, m: 24, n: 48, k: 80, y_layout: padded, beta: 1, <<: *types}
  - {name: everything offset, m: 19, n: 35, k: 67, a_layout: offset, b_layout: offset, y_layout: offset, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: everything offset, m: 19, n: 35, k: 67, a_layout: offset, b_layout: offset, y_layout: offset, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: c offset, m: 24, n: 48, k: 80, y_layout: offset, beta: 1, <<: *types}

  # The epilogue, one part at a time and then together.
  - {name: odd with bias, m: 5, n: 7, k: 19, bias: true, <<: *types}
  - {name: odd with bias, m: 5, n: 7, k: 19, bias: true, <<: *scales}
  - {name: odd with alpha, m: 5, n: 7, k: 19, alpha: -2, <<: *types}
  - {name: odd with alpha, m: 5, n: 7, k: 19, alpha: -2, <<: *scales}
  - {name: odd added to c, m: 5, n: 7, k: 19, beta: 1, <<: *types}
  - {name: odd added to c, m: 5, n: 7, k: 19, beta: 1, <<: *scales}
  - {name: odd with beta, m: 5, n: 7, k: 19, beta: -2, <<: *types}
  - {name: odd with beta, m: 5, n: 7, k: 19, beta: -2, <<: *scales}
  - {name: odd with it all, m: 5, n: 7, k: 19, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: odd with it all, m: 5, n: 7, k: 19, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: odd with fractions, m: 5, n: 7, k: 19, dtype: float32, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: odd with fractions, m: 5, n: 7, k: 19, dtype: float16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: odd with fractions, m: 5, n: 7, k: 19, dtype: bfloat16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: odd with fractions, m: 5, n: 7, k: 19, alpha: 0.3, beta: -1.7, <<: *scales}
  - {name: aligned with bias, m: 24, n: 144, k: 144, bias: true, <<: *types}
  - {name: aligned with bias, m: 24, n: 144, k: 144, bias: true, <<: *scales}
  - {name: aligned with alpha, m: 24, n: 144, k: 144, alpha: -2, <<: *types}
  - {name: aligned with alpha, m: 24, n: 144, k: 144, alpha: -2, <<: *scales}
  - {name: aligned added to c, m: 24, n: 144, k: 144, beta: 1, <<: *types}
  - {name: aligned added to c, m: 24, n: 144, k: 144, beta: 1, <<: *scales}
  - {name: aligned with beta, m: 24, n: 144, k: 144, beta: -2, <<: *types}
  - {name: aligned with beta, m: 24, n: 144, k: 144, beta: -2, <<: *scales}
  - {name: aligned with it all, m: 24, n: 144, k: 144, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: aligned with it all, m: 24, n: 144, k: 144, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: aligned with fractions, m: 24, n: 144, k: 144, dtype: float32, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: aligned with fractions, m: 24, n: 144, k: 144, dtype: float16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: aligned with fractions, m: 24, n: 144, k: 144, dtype: bfloat16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: aligned with fractions, m: 24, n: 144, k: 144, alpha: 0.3, beta: -1.7, <<: *scales}
  - {name: alpha and bias, m: 16, n: 32, k: 48, dtype: float32, alpha: 0.3, bias: true, <<: *plain}
  - {name: alpha and bias, m: 16, n: 32, k: 48, dtype: float16, alpha: 0.3, bias: true, <<: *plain}
  - {name: alpha and bias, m: 16, n: 32, k: 48, dtype: bfloat16, alpha: 0.3, bias: true, <<: *plain}
  - {name: alpha and bias, m: 16, n: 32, k: 48, alpha: 0.3, bias: true, <<: *scales}
  - {name: c and bias, m: 16, n: 32, k: 48, beta: 1, bias: true, <<: *types}
  - {name: c and bias, m: 16, n: 32, k: 48, beta: 1, bias: true, <<: *scales}
  - {name: square with bias, m: 32, n: 32, k: 16, bias: true, <<: *types}
  - {name: square with bias, m: 32, n: 32, k: 16, bias: true, <<: *scales}
  - {name: one row with it all, m: 1, n: 48, k: 80, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: one row with it all, m: 1, n: 48, k: 80, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: one column with it all, m: 21, n: 1, k: 80, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: alpha is 0, m: 5, n: 16, k: 16, alpha: 0, beta: -2, <<: *types}
  - {name: alpha is 0, m: 5, n: 16, k: 16, alpha: 0, beta: -2, <<: *scales}
  - {name: only the bias is left, m: 5, n: 16, k: 16, alpha: 0, bias: true, <<: *types}
  - {name: alpha is minus beta, m: 5, n: 16, k: 16, alpha: -1, beta: 1, <<: *types}
  - {name: small factors, m: 5, n: 16, k: 48, dtype: float32, alpha: 0.001, beta: 0.0001, <<: *plain}
  - {name: small factors, m: 5, n: 16, k: 48, dtype: float16, alpha: 0.001, beta: 0.0001, <<: *plain}
  - {name: small factors, m: 5, n: 16, k: 48, dtype: bfloat16, alpha: 0.001, beta: 0.0001, <<: *plain}
  - {name: corner tile with it all, m: 131, n: 133, k: 35, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: corner tile with it all, m: 131, n: 133, k: 35, alpha: 3, beta: -2, bias: true, <<: *scales}

  # Other types.
  - {name: float64, m: 33, n: 48, k: 144, dtype: float64, <<: *transposes}
  - {name: float64 with it all, m: 19, n: 35, k: 67, dtype: float64, alpha: 0.3, beta: -1.7, bias: true, <<: *plain}
  - {name: float8_e5m2, m: 33, n: 48, k: 144, dtype: float8_e5m2, <<: *transposes}
  - {name: float8_e5m2 with it all, m: 19, n: 35, k: 67, dtype: float8_e5m2, alpha: 0.3, beta: -1.7, bias: true, <<: *plain}
  - {name: scaled int8 odd, m: 33, n: 65, k: 129, dtype: int8, <<: *scales}
  - {name: scaled int8 tails past a block, m: 40, n: 144, k: 272, dtype: int8, <<: *scales}
  - {name: scaled int8 one row, m: 1, n: 144, k: 272, dtype: int8, <<: *scales}
  - {name: scaled int8 with bias, m: 24, n: 144, k: 144, dtype: int8, bias: true, <<: *scales}
  - {name: scaled int8 with it all, m: 19, n: 35, k: 131, dtype: int8, alpha: 0.3, beta: -1.7, bias: true, <<: *scales}
  - {name: scaled float8_e5m2 odd, m: 33, n: 65, k: 129, dtype: float8_e5m2, <<: *scales}
  - {name: scaled float8_e5m2 tails past a block, m: 40, n: 144, k: 272, dtype: float8_e5m2, <<: *scales}
  - {name: scaled float8_e5m2 one row, m: 1, n: 144, k: 272, dtype: float8_e5m2, <<: *scales}
  - {name: scaled float8_e5m2 with bias, m: 24, n: 144, k: 144, dtype: float8_e5m2, bias: true, <<: *scales}
  - {name: scaled float8_e5m2 with it all, m: 19, n: 35, k: 131, dtype: float8_e5m2, alpha: 0.3, beta: -1.7, bias: true, <<: *scales}
  - {name: scaled float32, m: 5, n: 130, k: 131, dtype: float32, <<: *scales}
  - {name: scaled float64, m: 5, n: 130, k: 131, dtype: float64, <<: *scales}
  - {name: scaled float16, m: 5, n: 130, k: 131, dtype: float16, <<: *scales}
  - {name: scaled bfloat16, m: 5, n: 130, k: 131, dtype: bfloat16, <<: *scales}
  - {name: float32 out, m: 24, n: 48, k: 272, out_dtype: float32, <<: *types}
  - {name: float32 out, m: 24, n: 48, k: 272, out_dtype: float32, <<: *scales}
  - {name: float32 out with it all, m: 5, n: 7, k: 131, out_dtype: float32, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: float32 out with it all, m: 5, n: 7, k: 131, out_dtype: float32, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: float32 out of int8, m: 24, n: 48, k: 272, dtype: int8, out_dtype: float32, <<: *scales}
  - {name: float16 out, m: 24, n: 48, k: 272, out_dtype: float16, <<: *types}
  - {name: float16 out, m: 24, n: 48, k: 272, out_dtype: float16, <<: *scales}
  - {name: float16 out with it all, m: 5, n: 7, k: 131, out_dtype: float16, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: float16 out with it all, m: 5, n: 7, k: 131, out_dtype: float16, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: float16 out of int8, m: 24, n: 48, k: 272, dtype: int8, out_dtype: float16, <<: *scales}
  - {name: bfloat16 out, m: 24, n: 48, k: 80, out_dtype: bfloat16, <<: *types}
  - {name: float8 out, m: 16, n: 32, k: 144, out_dtype: float8_e4m3fn, <<: *scales}
  - {name: blocks of 16, m: 9, n: 48, k: 48, dtype: float8_e4m3fn, scaling: block, block: 16, <<: *plain}
  - {name: blocks of 32, m: 9, n: 80, k: 80, dtype: float8_e4m3fn, scaling: block, block: 32, <<: *plain}
  - {name: blocks of 64, m: 9, n: 144, k: 144, dtype: float8_e4m3fn, scaling: block, block: 64, <<: *plain}
  - {name: blocks of 256, m: 9, n: 528, k: 528, dtype: float8_e4m3fn, scaling: block, block: 256, <<: *plain}
  - {name: as many blocks each way, m: 4, n: 512, k: 512, dtype: float8_e4m3fn, scaling: block, <<: *plain}

  # Long sums. Few rows with a long k is where kernels split it.
  - {name: three tiles of k, m: 17, n: 32, k: 96, <<: *types}
  - {name: five tiles of k, m: 17, n: 32, k: 320, <<: *types}
  - {name: five tiles of k, m: 17, n: 32, k: 320, <<: *scales}
  - {name: decode, m: 4, n: 32, k: 2048, <<: *types}
  - {name: decode, m: 4, n: 32, k: 2048, <<: *scales}
  - {name: decode with a tail, m: 7, n: 9, k: 1027, <<: *types}
  - {name: decode with a tail, m: 7, n: 9, k: 1027, <<: *scales}
  - {name: decode with bias, m: 1, n: 48, k: 4112, bias: true, <<: *types}
  - {name: decode with bias, m: 1, n: 48, k: 4112, bias: true, <<: *scales}
  - {name: decode with it all, m: 5, n: 16, k: 1552, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: decode with it all, m: 5, n: 16, k: 1552, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: splits of a tail of rows, m: 67, n: 16, k: 1040, <<: *types}
  - {name: splits of a tail of rows, m: 67, n: 16, k: 1040, <<: *scales}
  - {name: long transposes, m: 3, n: 5, k: 2051, <<: *transposes}
  - {name: long into float32, m: 17, n: 16, k: 4096, out_dtype: float32, <<: *types}
  - {name: long into float32, m: 17, n: 16, k: 4096, out_dtype: float32, <<: *scales}
  - {name: long int8 with scales, m: 17, n: 8, k: 4104, dtype: int8, <<: *scales}
  - {name: long with fractions, m: 3, n: 4, k: 8209, dtype: float32, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: long with fractions, m: 3, n: 4, k: 8209, dtype: float16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: long with fractions, m: 3, n: 4, k: 8209, dtype: bfloat16, alpha: 0.3, beta: -1.7, <<: *plain}
  - {name: past float8's 14 bits, m: 2, n: 16, k: 16912, <<: *types}
  - {name: past float8's 14 bits, m: 2, n: 16, k: 16912, <<: *scales}
  - {name: past 16 bits, m: 2, n: 3, k: 65539, <<: *types}
  - {name: long with many sums, m: 8, n: 16, k: 8320, <<: *types}
  - {name: long dot product, m: 1, n: 1, k: 20001, <<: *types}

  # Batches.
  - {name: batch of one, m: 5, n: 7, k: 19, batch: 1, <<: *types}
  - {name: batch of one, m: 5, n: 7, k: 19, batch: 1, <<: *scales}
  - {name: batch, m: 5, n: 7, k: 19, batch: 3, <<: *types}
  - {name: batch, m: 5, n: 7, k: 19, batch: 3, <<: *scales}
  - {name: aligned batch, m: 24, n: 144, k: 144, batch: 2, <<: *types}
  - {name: aligned batch, m: 24, n: 144, k: 144, batch: 2, <<: *scales}
  - {name: batch of transposes, m: 5, n: 7, k: 19, batch: 3, <<: *transposes}
  - {name: batch as long as the sides, m: 4, n: 4, k: 4, batch: 4, bias: true, <<: *types}
  - {name: batch as long as the sides, m: 4, n: 4, k: 4, batch: 4, bias: true, <<: *scales}
  - {name: batch of rows, m: 1, n: 16, k: 48, batch: 5, <<: *types}
  - {name: batch of rows, m: 1, n: 16, k: 48, batch: 5, <<: *scales}
  - {name: batch with bias, m: 5, n: 16, k: 32, batch: 2, bias: true, <<: *types}
  - {name: batch with bias, m: 5, n: 16, k: 32, batch: 2, bias: true, <<: *scales}
  - {name: batch with it all, m: 5, n: 7, k: 131, batch: 3, alpha: 3, beta: -2, bias: true, <<: *types}
  - {name: batch with it all, m: 5, n: 7, k: 131, batch: 3, alpha: 3, beta: -2, bias: true, <<: *scales}
  - {name: batch column, m: 8, n: 16, k: 32, batch: 3, a_layout: column, b_layout: column, y_layout: column, beta: 1, <<: *types}
  - {name: batch padded, m: 8, n: 16, k: 32, batch: 3, a_layout: padded, b_layout: padded, y_layout: padded, beta: 1, <<: *types}
  - {name: batch offset, m: 8, n: 16, k: 32, batch: 3, a_layout: offset, b_layout: offset, y_layout: offset, beta: 1, <<: *types}
  - {name: batch of long sums, m: 3, n: 16, k: 1040, batch: 3, <<: *types}
  - {name: batch of long sums, m: 3, n: 16, k: 1040, batch: 3, <<: *scales}

  # Many tiles in two or three directions at once.
  - {name: several tiles, m: 257, n: 259, k: 67, <<: *types}
  - {name: several tiles, m: 257, n: 259, k: 67, <<: *scales}
  - {name: several whole tiles, m: 256, n: 256, k: 512, dtype: bfloat16, <<: *plain}
  - {name: several whole blocks, m: 256, n: 256, k: 512, dtype: float8_e4m3fn, scaling: block, <<: *plain}
  - {name: eight and a half tiles of rows, m: 1088, n: 144, k: 144, dtype: bfloat16, <<: *plain}
  - {name: eight and a half tiles of rows, m: 1088, n: 144, k: 144, <<: *scales}
  - {name: many tiles of columns, m: 136, n: 1168, k: 48, dtype: float16, bias: true, <<: *plain}
  - {name: batch of several tiles, m: 130, n: 136, k: 72, batch: 3, dtype: bfloat16, <<: *plain}
  - {name: batch past a grid's depth, m: 1, n: 2, k: 3, batch: 65537, <<: *plain}
