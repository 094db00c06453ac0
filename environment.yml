# Everything that kernpack builds and tests with, for a machine without a CUDA toolkit or root.
name: kernpack
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc-tools
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-cccl
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libnvjitlink-dev
  - gcc=13
  - gxx=13
  - cmake>=3.25
  - ninja
  - make
  - ccache
  - pkg-config
  - yaml-cpp
  - flatbuffers
  - xxhash
  - zstd-static
  - cli11
  - nlohmann_json
  - fmt
  - gtest
  - gmock
  - llvmdev=22
  - clang-tools=22
  - python=3.12
