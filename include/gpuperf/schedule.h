/** @file
 * What a scheduler asks on every step: how large a batch to run, and whom to admit. None of these calls allocates but
 * gpuperf_corrector_create().
 */
#ifndef GPUPERF_SCHEDULE_H
#define GPUPERF_SCHEDULE_H

#include <gpuperf/deployment.h>

GPUPERF_BEGIN_DECLS

/** What keeps a batch from growing. */
typedef int32_t gpuperf_batch_limit;
/** Values of ::gpuperf_batch_limit. */
enum gpuperf_batch_limit_values {
    GPUPERF_BATCH_LIMIT_NONE = 0,      /**< Nothing: all that waits is in it. */
    GPUPERF_BATCH_LIMIT_MEMORY = 1,    /**< The pool's blocks. */
    GPUPERF_BATCH_LIMIT_TIME = 2,      /**< The target for the step's time. */
    GPUPERF_BATCH_LIMIT_SEQUENCES = 3, /**< The engine's `max_sequences`. */
    GPUPERF_BATCH_LIMIT_TOKENS = 4     /**< The engine's `token_budget`. */
};

/** Sequences that are all alike, and the time that a step of them may take. */
typedef struct gpuperf_batch_goal {
    uint32_t size;                      /**< sizeof this struct. */
    uint32_t new_tokens;                /**< Of each in a step; 0 is 1. */
    uint32_t past_tokens;               /**< That each has in the cache. */
    uint32_t reserved;                  /**< 0. */
    double step_seconds;                /**< The most; 0 is no target. */
    const gpuperf_corrector *corrector; /**< To apply; or NULL. */
} gpuperf_batch_goal;
/** Defaults. */
#define GPUPERF_BATCH_GOAL_INIT GPUPERF_INIT(gpuperf_batch_goal)

/** A batch that meets the goal, where one more sequence would not. */
typedef struct gpuperf_batch_choice {
    uint32_t size;             /**< sizeof this struct. */
    uint32_t batch;            /**< Over all `dp` groups; 0 if even one sequence does not meet it. */
    gpuperf_batch_limit limit; /**< Which one binds. */
    uint32_t memory_batch;     /**< That memory alone allows. */
    double step_seconds;       /**< Of that batch, or of one sequence if it is 0. */
    double tokens_per_second;  /**< New tokens, over all sequences. */
} gpuperf_batch_choice;
/** Defaults. */
#define GPUPERF_BATCH_CHOICE_INIT GPUPERF_INIT(gpuperf_batch_choice)

/**
 * The sequences of a live scheduler, as columns: first those that run, then those that wait, each in order. They are
 * those of one `dp` group, and in a pipeline those in flight have no pending token. The other groups and micro-batches
 * are taken to be as busy.
 */
typedef struct gpuperf_queue {
    uint32_t size;                  /**< sizeof this struct. */
    uint32_t running;               /**< Sequences that hold blocks. */
    uint32_t waiting;               /**< Sequences that hold none. */
    uint32_t free_blocks;           /**< The caller's own count, if `pool` is NULL. */
    const uint32_t *past_tokens;    /**< That each has in the cache; for one that waits, in blocks that others hold. */
    const uint32_t *pending_tokens; /**< That each has yet to compute: 1 to decode, or the rest of its prompt. */
    uint32_t *scheduled_tokens;     /**< Gets the tokens that each is to compute in this step; or NULL. */
    const gpuperf_kv_pool *pool;    /**< To take the free blocks from; or NULL. */
    const gpuperf_corrector *corrector; /**< To apply; or NULL. */
    double step_seconds;                /**< The most; 0 is no target. */
} gpuperf_queue;
/** Defaults. */
#define GPUPERF_QUEUE_INIT GPUPERF_INIT(gpuperf_queue)

/** What to run next. A step that preempts admits nobody, and schedules no token for those that it preempts. */
typedef struct gpuperf_admission {
    uint32_t size;             /**< sizeof this struct. */
    uint32_t admitted;         /**< Of those that wait, from the first. */
    uint32_t preempted;        /**< Of those that run, from the last, to make room for the others. */
    uint32_t decode_tokens;    /**< Of running sequences that had one pending. These run even past the target. */
    uint32_t prefill_tokens;   /**< All others. */
    gpuperf_batch_limit limit; /**< What keeps it from taking more. */
    uint64_t needed_blocks;    /**< That the step takes. */
    double step_seconds;       /**< Its estimate. */
} gpuperf_admission;
/** Defaults. */
#define GPUPERF_ADMISSION_INIT GPUPERF_INIT(gpuperf_admission)

/** The limit's name in lower case, such as `memory`; NULL if it is none. */
GPUPERF_API const char *gpuperf_batch_limit_name(gpuperf_batch_limit limit);

/** The largest batch within memory, the engine's limits and a time. */
GPUPERF_API gpuperf_status gpuperf_batch_choose(const gpuperf_deployment *deployment, const gpuperf_batch_goal *goal,
                                                gpuperf_batch_choice *choice, gpuperf_error *error);

/**
 * The next step, by vLLM's rules and within a time: decodes first, then prompts in order, the last of them cut short.
 * A sequence is admitted only if its whole prompt fits. If nothing decodes and even one token misses the target, the
 * step may take a tenth longer than that token would.
 */
GPUPERF_API gpuperf_status gpuperf_admission_choose(const gpuperf_deployment *deployment, const gpuperf_queue *queue,
                                                    gpuperf_admission *admission, gpuperf_error *error);

/** Makes a corrector that has seen nothing. What it sees counts half after `half_life` more steps; 0 is 200. */
GPUPERF_API gpuperf_status gpuperf_corrector_create(uint32_t half_life, gpuperf_corrector **corrector,
                                                    gpuperf_error *error);

/** Frees a corrector. */
GPUPERF_API void gpuperf_corrector_free(gpuperf_corrector *corrector);

/** Takes the measured time of a step. It learns one factor for attention, one for the engine and one for the rest. */
GPUPERF_API gpuperf_status gpuperf_corrector_observe(gpuperf_corrector *corrector, const gpuperf_deployment *deployment,
                                                     const gpuperf_step *step, double seconds, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
