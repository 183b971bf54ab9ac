#include "occupancy/columns.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>
#include <string.h>

#define FUNCTION gpuperf_priv_columns_avx2
#define TARGET TARGET_AVX2
#define LANES 8
#define MIN(a, b) _mm256_min_ps(a, b)
#define MAX(a, b) _mm256_max_ps(a, b)
#define FLOOR(x) _mm256_floor_ps(x)
#include "occupancy/columns_body.h"
#endif
