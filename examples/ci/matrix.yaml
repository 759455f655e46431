# The matrix of the walk-through in docs/nightly.md.
version: 1
matrix:
  dataset: [pooling-edges]
  impl: [../pool_numpy.py]
  dtype: [float32, float16]
options:
  mode: max
  config_iter_end: 800  # Leaves out the large cases, one of which would fill a shard.
  sample: 60
  time_limit: 10m
