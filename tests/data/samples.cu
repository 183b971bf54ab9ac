// Kernels whose compiler output the readers are tested on. Each shows one trap.

// 4,000 bytes of static shared memory: from sm_90 the cubin adds the reserved kilobyte.
extern "C" __global__ void staged(float *data)
{
    __shared__ float tile[1000];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[999 - threadIdx.x];
}

// Only barrier 5 is used, which occupies six.
extern "C" __global__ void __launch_bounds__(128) named_barrier(float *data)
{
    asm volatile("bar.sync 5;");
    data[threadIdx.x] = 1.0f;
}

extern "C" __global__ void dynamic_only(float *data)
{
    extern __shared__ float buffer[];
    buffer[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = buffer[0];
}

// A device function has properties in the log too, but is no kernel.
__device__ __noinline__ float helper(const float *data, int index)
{
    float local[16];
    for (int i = 0; i < 16; i++)
        local[i] = data[i];
    return local[index];
}

namespace demo {
// The launch bounds leave 32 registers for 64 live values, so it spills.
template <int N> __global__ void __launch_bounds__(1024, 2) spilling(float *data, int rounds)
{
    float values[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        values[i] = data[i * 1024 + threadIdx.x];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < N; i++)
            values[i] = values[i] * values[(i + 1) % N] + 1.0f;
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        data[i * 1024 + threadIdx.x] = values[i];
}
template __global__ void spilling<64>(float *, int);

__global__ void caller(float *data, int index)
{
    data[threadIdx.x] = helper(data, index);
}
} // namespace demo
