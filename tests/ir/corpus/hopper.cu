// Instructions from sm_80 and sm_90, launched like general.cu. clang reaches them through LLVM's
// intrinsics, and nvcc through its own functions or inline PTX.
#define KERNEL(name) extern "C" __global__ void name(const unsigned* in, unsigned* out)
#define SHARED(type, pointer) ((__attribute__((address_space(3))) type*)(pointer))
#define GLOBAL(type, pointer) ((__attribute__((address_space(1))) type*)(pointer))

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(warp_reductions) {
  const unsigned value = in[thread()];
#ifdef __clang__
  out[thread() * 2] = __nvvm_redux_sync_add(value, ~0u);
  out[thread() * 2 + 1] = __nvvm_redux_sync_umax(value, ~0u);
#else
  out[thread() * 2] = __reduce_add_sync(~0u, value);
  out[thread() * 2 + 1] = __reduce_max_sync(~0u, value);
#endif
}

KERNEL(asynchronous_copies) {
  __shared__ unsigned tile[64];
  __shared__ long barrier;
#ifdef __clang__
  if (threadIdx.x == 0) __nvvm_mbarrier_init_shared(SHARED(long, &barrier), 64);
  __syncthreads();
  __nvvm_cp_async_ca_shared_global_4(SHARED(void, tile + threadIdx.x), GLOBAL(void, in + thread()));
  __nvvm_cp_async_commit_group();
  __nvvm_cp_async_wait_group(0);
  const long phase = __nvvm_mbarrier_arrive_shared(SHARED(long, &barrier));
  while (!__nvvm_mbarrier_test_wait_shared(SHARED(long, &barrier), phase)) {
  }
#else
  barrier = 0;
  tile[threadIdx.x] = in[thread()] + barrier;
  __syncthreads();
#endif
  out[thread()] = tile[63 - threadIdx.x];
}

// Launched as one cluster: clang 22 leaves __cluster_dims__ out of its IR.
KERNEL(clusters) {
  __shared__ unsigned tile[64];
  tile[threadIdx.x] = in[thread()];
#ifdef __clang__
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
  const unsigned rank = __nvvm_read_ptx_sreg_cluster_ctarank();
  out[thread() * 2] = static_cast<unsigned*>(__nvvm_mapa(tile, rank ^ 1))[threadIdx.x];
  out[thread() * 2 + 1] = __nvvm_read_ptx_sreg_cluster_nctarank();
  __nvvm_fence_sc_cluster();
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
#else
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  const unsigned rank = __clusterRelativeBlockRank();
  out[thread() * 2] =
      static_cast<unsigned*>(__cluster_map_shared_rank(tile, rank ^ 1))[threadIdx.x];
  out[thread() * 2 + 1] = __clusterSizeInBlocks();
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}
