# kernsweep's own nightly. `kernsweep matrix nightly --list` shows its cells.
version: 1
known: shipped
time_limit: 60m

# Both tiers run each of these, which have CUDA kernels of our own. The other ops come in under `include`.
dataset: &edges
  - pooling-edges
  - convolution-edges
  - softmax-edges
  - layernorm-edges
  - batchnorm-edges
  - reduce-edges
  - activation-edges

tiers:
  smoke:
    description: a sample that fits a pull request, on two cores with no GPU
    impl: [numpy, cuda-host]
    sample: 40
    time_limit: 5m
    include:
      # Each case may need a compile.
      - {impl: cuda-host, sample: 3}
      - {dataset: pooling-edges, impl: [torch-cpu, cuda], optional: true}
      - {dataset: [matmul-edges, attention-edges], impl: numpy, sample: 8}

  nightly:
    description: whole datasets; the cells that need a GPU run where there is one
    impl: [numpy, cuda-host, torch-cpu, cuda, torch-cuda]
    include:
      - {impl: [cuda, torch-cuda], optional: true}
      - {dataset: *edges, impl: [jax, onnxruntime]}
      - {dataset: *edges, impl: cudnn, optional: true}
      - {dataset: pooling-paths, impl: cuda-host}
      - {dataset: pooling-networks, impl: [numpy, torch-cpu]}
      - dataset:
          - pooling-paths
          - pooling-huge
          - convolution-huge
          - softmax-huge
          - layernorm-huge
          - batchnorm-huge
          - reduce-huge
          - activation-huge
          - pooling-networks
          - convolution-networks
          - softmax-networks
          - layernorm-networks
          - batchnorm-networks
          - reduce-networks
          - activation-networks
        impl: cuda
        optional: true
      - {dataset: [pooling2d, pooling3d], impl: cuda, dtype: [float32, float16], optional: true}
      - {dataset: pooling2d, impl: [numpy, cuda-host], variant: asymmetric, limit: 0}
      - {dataset: [matmul-edges, attention-edges], impl: [numpy, torch-cpu, jax]}
      - {dataset: matmul-edges, impl: onnxruntime}
      - {dataset: [matmul-edges, matmul-networks, matmul-huge, attention-huge], impl: torch-cuda, optional: true}
      - {dataset: [attention-edges, attention-networks], impl: [torch-flash, torch-efficient, torch-cudnn], device: cuda, optional: true}
      - {dataset: attention-edges, impl: flex-attention, sample: 30, device: cuda, optional: true}
      - dataset: &functions
          - rope-edges
          - glu-edges
          - add_rmsnorm-edges
          - cross_entropy-edges
          - quantize-edges
          - adaptive_pooling-edges
          - lp_pooling-edges
        impl: torch-cpu
      - {dataset: *functions, impl: torch-cuda, optional: true}
      - dataset:
          - rope-networks
          - rope-huge
          - glu-networks
          - glu-huge
          - add_rmsnorm-networks
          - add_rmsnorm-huge
          - cross_entropy-networks
          - cross_entropy-huge
          - quantize-networks
          - quantize-huge
          - adaptive_pooling-networks
          - adaptive_pooling-huge
          - lp_pooling-networks
          - lp_pooling-huge
        impl: torch-cuda
        optional: true
