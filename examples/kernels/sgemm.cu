// C = A x B in FP32. A block of 256 threads makes a 128 x 128 tile of C, and each thread 8 x 8 of it.
// sgemm.log is the output of: nvcc -arch=sm_90 -Xptxas -v -c sgemm.cu
constexpr int TILE = 128, DEPTH = 16, SPAN = 8;

__global__ void sgemm(const float *a, const float *b, float *c, int n)
{
    __shared__ float a_tile[DEPTH][TILE], b_tile[DEPTH][TILE];
    int row = threadIdx.x / 16 * SPAN, column = threadIdx.x % 16 * SPAN;
    float sum[SPAN][SPAN] = {};

    for (int first = 0; first < n; first += DEPTH) {
        for (int i = threadIdx.x; i < DEPTH * TILE; i += 256) {
            a_tile[i % DEPTH][i / DEPTH] = a[(blockIdx.y * TILE + i / DEPTH) * n + first + i % DEPTH];
            b_tile[i / TILE][i % TILE] = b[(first + i / TILE) * n + blockIdx.x * TILE + i % TILE];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < SPAN; i++)
                for (int j = 0; j < SPAN; j++)
                    sum[i][j] += a_tile[k][row + i] * b_tile[k][column + j];
        __syncthreads();
    }
    for (int i = 0; i < SPAN; i++)
        for (int j = 0; j < SPAN; j++)
            c[(blockIdx.y * TILE + row + i) * n + blockIdx.x * TILE + column + j] = sum[i][j];
}
