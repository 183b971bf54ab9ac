// Transposes an n x n matrix, where 32 divides n. A block of 32 x 8 threads moves one tile through shared memory.
// transpose.ptx is the output of: nvcc -ptx -lineinfo -arch=sm_75 transpose.cu

__global__ void transpose(const float *in, float *out, int n)
{
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int j = 0; j < 32; j += 8)
        tile[y + j][x] = in[(top + y + j) * n + left + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        out[(left + y + j) * n + top + x] = tile[x][y + j];
}
