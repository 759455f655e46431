# A nightly for GitLab. Copy it to .gitlab-ci.yml, and add a pipeline schedule.
stages: [sweep, report]

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

default:
  image: python:3.12

variables:
  MATRIX: nightly # or the path of your own
  KERNSWEEP_CACHE: $CI_PROJECT_DIR/.kernsweep/references
  KERNSWEEP_KERNEL_CACHE: $CI_PROJECT_DIR/.kernsweep/kernels
  KERNSWEEP_CACHE_SIZE: 1G

sweep:
  stage: sweep
  parallel: 4
  timeout: 4h
  # Add a GPU runner's `tags`, and the GPU cells run too.
  script:
    # A known failure holds only for the versions on which it was seen, so others would turn the run red.
    - |
      if command -v nvidia-smi; then
        pip install ".[cuda13,torch,jax,onnx]" torch==2.11.0 "nvidia-cudnn-cu13==9.19.*" jax==0.10.2 onnx==1.24.0 onnxruntime==1.32.0
      else
        pip install ".[torch,jax,onnx]" torch==2.13.0 jax==0.10.2 onnx==1.24.0 onnxruntime==1.32.0
      fi
    - mkdir -p results
    - kernsweep matrix "$MATRIX" --tier nightly --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --jsonl "results/$CI_NODE_INDEX.jsonl"
  cache:
    key: references-$CI_NODE_INDEX
    paths: [.kernsweep]
    when: always
  artifacts:
    when: always
    paths: [results]
    expire_in: 1 week

report:
  stage: report
  when: always
  script:
    - pip install .
    - |
      mkdir -p report
      baseline=""
      if [ -s baseline.jsonl ]; then baseline="--baseline=baseline.jsonl"; fi
      status=0
      kernsweep report results $baseline --jsonl report/merged.jsonl \
        --html report/index.html --junit report/junit.xml || status=$?
      cp report/merged.jsonl baseline.jsonl
      exit "$status"
  cache:
    key: baseline
    paths: [baseline.jsonl]
    when: always
  artifacts:
    when: always
    paths: [report]
    expire_in: 30 days
    reports:
      junit: report/junit.xml
