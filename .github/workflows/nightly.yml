name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  sweep:
    # Set the repository variable NIGHTLY_RUNNER to a GPU runner's label, and the GPU cells run too.
    runs-on: ${{ vars.NIGHTLY_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      KERNSWEEP_CACHE: ${{ github.workspace }}/.kernsweep/references
      KERNSWEEP_KERNEL_CACHE: ${{ github.workspace }}/.kernsweep/kernels
      KERNSWEEP_CACHE_SIZE: 1G
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # A known failure holds only for the versions on which it was seen, so others would turn the run red.
      - name: Install
        run: |
          if command -v nvidia-smi; then
            pip install ".[cuda13,torch,jax,onnx]" torch==2.11.0 "nvidia-cudnn-cu13==9.19.*" jax==0.10.2 onnx==1.24.0 onnxruntime==1.32.0
          else
            pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
            pip install ".[torch,jax,onnx]" torch==2.13.0 jax==0.10.2 onnx==1.24.0 onnxruntime==1.32.0
          fi
      - uses: actions/cache/restore@v4
        with:
          path: .kernsweep
          key: references-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: references-${{ matrix.shard }}-
      - name: Sweep
        run: |
          mkdir -p results
          kernsweep matrix nightly --tier nightly --shard "$SHARD/$SHARDS" --jsonl "results/$SHARD.jsonl"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .kernsweep
          key: references-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ matrix.shard }}
          path: results
          overwrite: true

  variants:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        op: [pooling, convolution, softmax, layernorm, batchnorm, reduce, activation, matmul, attention]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - run: kernsweep audit ${{ matrix.op }}-edges --all --variants

  report:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: actions/download-artifact@v5
        with:
          pattern: results-*
          path: results
          merge-multiple: true
      - uses: actions/cache/restore@v4
        with:
          path: baseline.jsonl
          key: baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baseline-
      - name: Merge, and compare with the night before
        run: |
          mkdir -p report
          baseline=()
          if [ -s baseline.jsonl ]; then baseline=(--baseline baseline.jsonl); fi
          status=0
          kernsweep report results "${baseline[@]}" --jsonl report/merged.jsonl \
            --html report/index.html --junit report/junit.xml --markdown report/summary.md || status=$?
          cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
          cp report/merged.jsonl baseline.jsonl
          exit "$status"
      - uses: actions/cache/save@v4
        if: ${{ always() && hashFiles('report/merged.jsonl') != '' }}
        with:
          path: baseline.jsonl
          key: baseline-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
          overwrite: true
