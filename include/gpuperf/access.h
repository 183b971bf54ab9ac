/** @file
 * Memory access: the sectors and lines that a warp touches in global memory, and the wavefronts that it takes in shared
 * memory. One instruction of one warp is a *request*. On AMD a wavefront is an LDS cycle.
 */
#ifndef GPUPERF_ACCESS_H
#define GPUPERF_ACCESS_H

#include <gpuperf/advice.h>
#include <gpuperf/device.h>

GPUPERF_BEGIN_DECLS

/** The address of a lane that takes no part. */
#define GPUPERF_INACTIVE UINT64_MAX

/** One instruction's addresses, over the threads of a block and the iterations of its loops. Immutable. */
typedef struct gpuperf_pattern gpuperf_pattern;

/** A memory instruction. */
typedef int32_t gpuperf_op;
/** Values of ::gpuperf_op. They run from 0 without gaps, so gpuperf_op_name() can list them. */
enum gpuperf_op_values {
    GPUPERF_OP_LOAD = 0,         /**< 1, 2, 4, 8, 12 (AMD), 16 or 32 (global) bytes. */
    GPUPERF_OP_STORE = 1,        /**< Likewise. */
    GPUPERF_OP_ATOMIC = 2,       /**< A 32-bit integer operation, or an exchange: 2, 4, 8 or 16 bytes. */
    GPUPERF_OP_LDMATRIX_X1 = 3,  /**< Lanes 0 to 7 give rows of 16 bytes; the others are ignored. */
    GPUPERF_OP_LDMATRIX_X2 = 4,  /**< Lanes 0 to 15. */
    GPUPERF_OP_LDMATRIX_X4 = 5,  /**< All lanes. */
    GPUPERF_OP_STMATRIX_X1 = 6,  /**< As ldmatrix. */
    GPUPERF_OP_STMATRIX_X2 = 7,  /**< As ldmatrix. */
    GPUPERF_OP_STMATRIX_X4 = 8,  /**< As ldmatrix. */
    GPUPERF_OP_CP_ASYNC_CA = 9,  /**< 4, 8 or 16 bytes from a global source to a shared address. */
    GPUPERF_OP_CP_ASYNC_CG = 10, /**< 16 bytes, past L1. */
    GPUPERF_OP_ATOMIC_CAS = 11,  /**< Compare and swap, of 4 or 8 bytes. */
    GPUPERF_OP_ATOMIC_INC = 12,  /**< Adding the constant 1 to 4 bytes, with the result unused. */
    GPUPERF_OP_ATOMIC_LOOP = 13  /**< What shared memory does by compare and swap in a loop: float and 64-bit adds. */
};

/** Addresses of one instruction. The threads of each iteration fill warps in order. */
typedef struct gpuperf_lanes {
    uint32_t size;                    /**< sizeof this struct. */
    gpuperf_op op;                    /**< The instruction. */
    uint32_t width_bytes;             /**< Per lane; 0 is 4, or the only width that the op has. */
    uint32_t warp_size;               /**< 0 is the device's; RDNA also runs waves of 64. */
    uint64_t threads;                 /**< Addresses in each iteration. */
    uint64_t iterations;              /**< 0 is 1. */
    const uint64_t *addresses;        /**< Byte addresses, aligned to the width (12 to 16), or ::GPUPERF_INACTIVE. */
    const uint64_t *source_addresses; /**< The global side of a cp.async; may be NULL. */
} gpuperf_lanes;
/** Defaults. */
#define GPUPERF_LANES_INIT GPUPERF_INIT(gpuperf_lanes)

/**
 * An access as it stands in a kernel. The texts are C, with its integer operators, precedence and types, casts, `min`,
 * `max`, `sizeof`, `threadIdx`, `blockDim`, `warpSize` and `blockIdx` (which is 0 unless `code` sets it).
 *
 * Limits: 64 levels of nesting, 2,048 terms, 128 statements, 4,194,304 addresses and 2^26 operations in all. The
 * message of an error starts with the name of the field that its line and column are in.
 */
typedef struct gpuperf_expression {
    uint32_t size;          /**< sizeof this struct. */
    gpuperf_op op;          /**< The instruction. */
    uint32_t element_bytes; /**< What the index counts; 0 is the array's element, or 4. */
    uint32_t width_bytes;   /**< Per lane, from that element on; 0 is one element, or the only width of the op. */
    uint32_t block[3];      /**< Threads along x, y and z. 0 is 1, and all 0 is one warp. At most 2,048 in all. */
    uint32_t warp_size;     /**< 0 is the device's, or 32 if the text uses `warpSize`. */
    uint64_t base_bytes;    /**< The address of element 0. */
    const char *index;      /**< `(threadIdx.y + j) * 33 + threadIdx.x`, or `tile[y][x]` of an array in `code`. */
    /**
     * What comes before the access, or NULL: `#define N 32`, `int y = threadIdx.y;`, `__shared__ float tile[32][33];`,
     * `for (int j = 0; j < N; j += 8)` and `if (y < 20)`. A loop or a condition encloses all that follows it.
     */
    const char *code;
    const char *prelude; /**< More of that, read first: for a program to add to a person's code. May be NULL. */
    const char *guard;   /**< Only threads for which this holds take part; may be NULL. */
    const char *source;  /**< The index on the global side of a cp.async; may be NULL. */
} gpuperf_expression;
/** Defaults. */
#define GPUPERF_EXPRESSION_INIT GPUPERF_INIT(gpuperf_expression)

/**
 * An access to a CuTe layout. The texts are as CuTe prints them. With neither `threads` nor `thread_values`, the first
 * mode of `layout` is the thread and the others are its values. Threads repeat over the layout as often as they fit.
 *
 * Limits: 16 levels of nesting, 8 modes, 32 extents, 64 swizzles and offsets, and 4,194,304 elements.
 */
typedef struct gpuperf_cute {
    uint32_t size;             /**< sizeof this struct. */
    gpuperf_op op;             /**< The instruction. */
    uint32_t element_bytes;    /**< 0 is what the layout's pointer says, or 4. */
    uint32_t width_bytes;      /**< Per lane; 0 is the widest that each thread's values allow, up to 16. */
    uint32_t warp_size;        /**< 0 is the device's. */
    uint32_t reserved;         /**< 0. */
    const char *layout;        /**< `Sw<3,3,3> o _0 o (_8,_64):(_64,_1)`. A swizzle before a pointer acts on bytes. */
    const char *threads;       /**< From a place to its thread, as make_tiled_copy() takes it: `(_16,_8):(_8,_1)`. */
    const char *values;        /**< With `threads`: a thread's shape, `(_1,_8)`. NULL is one access of the width. */
    const char *thread_values; /**< Instead of those two, a TiledLayout_TV: from (thread, value) to the tiler. */
    const char *tiler;         /**< With `thread_values`: its Tiler_MN, `(_16,_64)`. NULL is the whole layout. */
} gpuperf_cute;
/** Defaults. */
#define GPUPERF_CUTE_INIT GPUPERF_INIT(gpuperf_cute)

/**
 * An access to a linear layout, as Triton has them. A basis is the element, `row * columns + column`, that one bit of a
 * register, lane or warp number stands for; the bases of the set bits are XORed.
 */
typedef struct gpuperf_linear {
    uint32_t size;                  /**< sizeof this struct. */
    gpuperf_op op;                  /**< The instruction. */
    uint32_t element_bytes;         /**< 0 is 4. */
    uint32_t width_bytes;           /**< Per lane; 0 is the widest that the registers allow, up to 16. */
    uint32_t columns;               /**< Of the tile, for advice; 0 if unknown. */
    uint32_t reserved;              /**< 0. */
    uint32_t register_count;        /**< Bases in `register_bases`. */
    uint32_t lane_count;            /**< 5 for warps of 32, 6 for waves of 64. */
    uint32_t warp_count;            /**< Bases in `warp_bases`. */
    uint32_t offset_count;          /**< Bases in `offset_bases`; 0 for a tile that is stored row by row. */
    const uint32_t *register_bases; /**< Each below 2^30, as are the others. */
    const uint32_t *lane_bases;     /**< Must not be NULL. */
    const uint32_t *warp_bases;     /**< May be NULL if there are none. */
    const uint32_t *offset_bases;   /**< The layout in memory: the element for each bit of an element offset. */
} gpuperf_linear;
/** Defaults. */
#define GPUPERF_LINEAR_INIT GPUPERF_INIT(gpuperf_linear)

/** The cost in shared memory, summed over all requests. */
typedef struct gpuperf_banks {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_caveats caveats;         /**< Whether the instruction's rule is assumed. */
    uint64_t requests;               /**< Warp instructions with an active lane. */
    uint64_t wavefronts;             /**< Passes through the banks. */
    uint64_t ideal_wavefronts;       /**< Passes if no two lanes of a phase collided. */
    uint64_t conflicts;              /**< The difference. */
    uint64_t worst_request;          /**< The first with the most conflicts: iteration x warps + warp. */
    uint32_t worst_wavefronts;       /**< Of that request. */
    uint32_t worst_ideal_wavefronts; /**< Of that request. */
    uint32_t worst_ways;             /**< The most passes that one of its phases takes: the N of an N-way conflict. */
    uint32_t banks;                  /**< Banks of 4 bytes that this instruction sees. */
} gpuperf_banks;
/** Defaults. */
#define GPUPERF_BANKS_INIT GPUPERF_INIT(gpuperf_banks)

/** The cost in global memory, summed over all requests. */
typedef struct gpuperf_sectors {
    uint32_t size;                /**< sizeof this struct. */
    gpuperf_caveats caveats;      /**< What the answer rests on. */
    uint64_t requests;            /**< Warp instructions with an active lane. */
    uint64_t sectors;             /**< Distinct sectors of each request. */
    uint64_t lines;               /**< Distinct cache lines of each request. */
    uint64_t bytes_used;          /**< Distinct bytes of each request. */
    uint64_t bytes_moved;         /**< Bytes of the sectors. */
    uint64_t ideal_sectors;       /**< Sectors if each request's bytes were adjacent and aligned. */
    uint64_t worst_request;       /**< The first with the most sectors over its ideal: iteration x warps + warp. */
    uint32_t worst_sectors;       /**< Of that request. */
    uint32_t worst_ideal_sectors; /**< Of that request. */
} gpuperf_sectors;
/** Defaults. */
#define GPUPERF_SECTORS_INIT GPUPERF_INIT(gpuperf_sectors)

/** What reaches DRAM if the caches start empty and keep whatever the pattern touches twice. */
typedef struct gpuperf_footprint {
    uint32_t size;           /**< sizeof this struct. */
    gpuperf_caveats caveats; /**< Whether the fetch size is verified. */
    uint64_t distinct_bytes; /**< Bytes that the whole pattern touches. */
    uint64_t dram_bytes; /**< Reads in whole fetches, writes in whole sectors, and under ECC a read of each sector that
                            is partly written. */
    uint64_t dram_rows;  /**< A heuristic for the rows opened; 0 if the device does not state its row size. */
} gpuperf_footprint;
/** Defaults. */
#define GPUPERF_FOOTPRINT_INIT GPUPERF_INIT(gpuperf_footprint)

/** Where an access goes. */
typedef int32_t gpuperf_space;
/** Values of ::gpuperf_space. */
enum gpuperf_space_values {
    GPUPERF_SPACE_GLOBAL = 0, /**< Global memory; of a cp.async, its source. */
    GPUPERF_SPACE_SHARED = 1  /**< Shared memory, or LDS. */
};

/** One active lane of a request. Lanes of one phase and bank, in different wavefronts, collide. */
typedef struct gpuperf_lane {
    uint32_t size;      /**< sizeof this struct. */
    uint32_t lane;      /**< Its number in the warp. */
    uint64_t address;   /**< In bytes. */
    uint32_t phase;     /**< Shared: the group of lanes that it is served with. */
    uint32_t bank;      /**< Shared: the first bank that it touches. */
    uint32_t wavefront; /**< Shared: which of its phase's wavefronts serves it. */
    uint32_t sector;    /**< Global: the rank of its sector among those of the request. */
} gpuperf_lane;
/** Defaults. */
#define GPUPERF_LANE_INIT GPUPERF_INIT(gpuperf_lane)

/** Bits of gpuperf_run::flags. */
enum gpuperf_run_flag_bits {
    GPUPERF_RUN_TRITON = 1 /**< As Triton decides: of a pointer or an argument it knows only whether 16 divides it. */
};

/** The elements that one thread moves. */
typedef struct gpuperf_run {
    uint32_t size;                /**< sizeof this struct. */
    uint32_t flags;               /**< ::gpuperf_run_flag_bits. */
    gpuperf_space space;          /**< Where they lie. */
    uint32_t element_bytes;       /**< A power of two; 0 is 4. */
    uint64_t address;             /**< Of the array, or just its alignment in bytes; 0 is aligned to anything. */
    uint64_t row_stride;          /**< Elements from one row to the next; 0 if there is one row. */
    uint64_t contiguous_elements; /**< That lie side by side; 0 is all. */
    uint64_t elements_per_thread; /**< 0 is as many as needed. */
    uint64_t mask_bound;          /**< The n of a mask `index < n`; 0 if there is none. */
} gpuperf_run;
/** Defaults. */
#define GPUPERF_RUN_INIT GPUPERF_INIT(gpuperf_run)

/** Bits of gpuperf_vector::stops. */
enum gpuperf_stop_bits {
    GPUPERF_STOP_INSTRUCTION = 1, /**< There is no wider instruction. */
    GPUPERF_STOP_ALIGNMENT = 2,   /**< The address. */
    GPUPERF_STOP_ROW_STRIDE = 4,  /**< Some rows would be misaligned, or cannot be shown not to be. */
    GPUPERF_STOP_CONTIGUITY = 8,  /**< The next elements lie elsewhere. */
    GPUPERF_STOP_ELEMENTS = 16,   /**< A thread has no more elements. */
    GPUPERF_STOP_MASK = 32        /**< The mask may change inside a vector. */
};

/** The widest legal access. */
typedef struct gpuperf_vector {
    uint32_t size;        /**< sizeof this struct. */
    uint32_t width_bytes; /**< Per lane. */
    uint32_t elements;    /**< In one access. */
    uint32_t stops;       /**< ::gpuperf_stop_bits: all that forbids twice the width. */
} gpuperf_vector;
/** Defaults. */
#define GPUPERF_VECTOR_INIT GPUPERF_INIT(gpuperf_vector)

/** Finds an op by its name: `load`, `ldmatrix.x4`, `cp.async.cg`. */
GPUPERF_API gpuperf_status gpuperf_op_parse(const char *name, gpuperf_op *op, gpuperf_error *error);

/** The name of an op, or NULL if it is none. */
GPUPERF_API const char *gpuperf_op_name(gpuperf_op op);

/** Makes a pattern from a copy of these addresses: at most 4,194,304 of them. */
GPUPERF_API gpuperf_status gpuperf_pattern_create(const gpuperf_lanes *lanes, gpuperf_pattern **pattern,
                                                  gpuperf_error *error);

/** Makes a pattern in which thread t touches `base_bytes + t * stride_bytes`. 0 threads is one warp of any device. */
GPUPERF_API gpuperf_status gpuperf_pattern_create_strided(gpuperf_op op, uint32_t width_bytes, uint64_t base_bytes,
                                                          int64_t stride_bytes, uint32_t threads,
                                                          gpuperf_pattern **pattern, gpuperf_error *error);

/** Makes a pattern by running index expressions for every thread of a block. */
GPUPERF_API gpuperf_status gpuperf_pattern_create_expression(const gpuperf_expression *expression,
                                                             gpuperf_pattern **pattern, gpuperf_error *error);

/** Makes a pattern from CuTe layouts. */
GPUPERF_API gpuperf_status gpuperf_pattern_create_cute(const gpuperf_cute *cute, gpuperf_pattern **pattern,
                                                       gpuperf_error *error);

/** Makes a pattern from the bases of a linear layout. */
GPUPERF_API gpuperf_status gpuperf_pattern_create_linear(const gpuperf_linear *linear, gpuperf_pattern **pattern,
                                                         gpuperf_error *error);

/** The bytes of a C or CUDA type (`half`, `unsigned int`, `float4`) or of a number format (`bf16`). */
GPUPERF_API gpuperf_status gpuperf_element_parse(const char *name, uint32_t *bytes, gpuperf_error *error);

/** Frees a pattern. */
GPUPERF_API void gpuperf_pattern_free(gpuperf_pattern *pattern);

/** A pattern's addresses, which live as long as it does. A pattern of one warp of any device has 64 threads. */
GPUPERF_API gpuperf_status gpuperf_pattern_describe(const gpuperf_pattern *pattern, gpuperf_lanes *lanes,
                                                    gpuperf_error *error);

/** The cost of a pattern in shared memory. Its addresses must be below 16 MiB. */
GPUPERF_API gpuperf_status gpuperf_pattern_banks(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                 gpuperf_banks *banks, gpuperf_error *error);

/** The cost of a pattern in global memory. */
GPUPERF_API gpuperf_status gpuperf_pattern_sectors(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                   gpuperf_sectors *sectors, gpuperf_error *error);

/** What a pattern in global memory asks of DRAM. */
GPUPERF_API gpuperf_status gpuperf_pattern_footprint(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                     gpuperf_footprint *footprint, gpuperf_error *error);

/** Lists the active lanes of one request, numbered as `worst_request` is. There are at most 64. */
GPUPERF_API gpuperf_status gpuperf_pattern_request(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                   gpuperf_space space, uint64_t request, gpuperf_lane *lanes,
                                                   size_t stride, size_t capacity, size_t *needed,
                                                   gpuperf_error *error);

/** Why a pattern costs more than its ideal, and what would lower that. The list is empty if nothing would. */
GPUPERF_API gpuperf_status gpuperf_pattern_advise(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                  gpuperf_space space, gpuperf_advice *advice, size_t stride,
                                                  size_t capacity, size_t *needed, gpuperf_error *error);

/** The widest vector that a thread's elements can be moved in. */
GPUPERF_API gpuperf_status gpuperf_vector_compute(const gpuperf_device *device, const gpuperf_run *run,
                                                  gpuperf_vector *vector, gpuperf_error *error);

/** The widest vector that consecutive iterations of a pattern could be joined into. */
GPUPERF_API gpuperf_status gpuperf_pattern_vector(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                  gpuperf_space space, gpuperf_vector *vector, gpuperf_error *error);

/** As gpuperf_pattern_banks(), without a handle. `per_request` may be NULL, or gets the wavefronts of each. */
GPUPERF_API gpuperf_status gpuperf_lanes_banks(const gpuperf_device *device, const gpuperf_lanes *lanes,
                                               gpuperf_banks *banks, uint32_t *per_request, gpuperf_error *error);

/** As gpuperf_pattern_sectors(), without a handle. `per_request` may be NULL, or gets the sectors of each. */
GPUPERF_API gpuperf_status gpuperf_lanes_sectors(const gpuperf_device *device, const gpuperf_lanes *lanes,
                                                 gpuperf_sectors *sectors, uint32_t *per_request, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
