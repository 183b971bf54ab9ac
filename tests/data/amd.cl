// AMD kernels whose compiler output the readers are tested on.

// 37 vector and 32 accumulator registers, which the metadata reports as 72.
__kernel void accumulate(__global float *data)
{
    __local float tile[1000];
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    tile[lane] = data[lane];
    __builtin_amdgcn_s_barrier();
#ifdef __gfx942__
    __asm__ volatile("" ::: "a31");
#endif
    __asm__ volatile("" ::: "v36");
    data[lane] = tile[999 - lane];
}

__kernel __attribute__((reqd_work_group_size(128, 1, 1))) void wide(__global float *data)
{
    __asm__ volatile("" ::: "v128", "s90");
    data[0] = 1.0f;
}
