/* A step's sequences, summed up, and its time. */
#ifndef GPUPERF_LIB_STEP_H
#define GPUPERF_LIB_STEP_H

#include "serving/deployment.h"

enum part {
    PART_LINEAR,
    PART_EXPERT,
    PART_ATTENTION,
    PART_RECURRENT,
    PART_GATHER,
    PART_ELEMENTWISE,
    PART_COLLECTIVE,
    PART_ENGINE,
    PART_COUNT
};

struct sum {
    double sequences, tokens;
    double pairs;                   /* of a new token and one before it; only prefills count these three */
    double most_tokens, most_pairs; /* of one sequence */
};

/* Only as many loads are in use as the deployment has attenders. */
struct batch {
    struct sum decodes, prefills; /* every token of a decode is sampled, and the last of a prefill */
    struct {
        struct load prefill, decode;
        struct load picked; /* prefills that pick their keys, and so take the kernel of decodes */
    } loads[2 * MOST_MIXERS];
};

static inline size_t batch_bytes(const gpuperf_deployment *deployment)
{
    return offsetof(struct batch, loads) + deployment->kernels.attenders.count * sizeof((struct batch *)0)->loads[0];
}

static inline void batch_clear(const gpuperf_deployment *deployment, struct batch *batch)
{
    memset(batch, 0, batch_bytes(deployment));
}

static inline struct load scaled(struct load load, double share)
{
    load.sequences *= share, load.queries *= share, load.scores *= share;
    load.read_keys *= share, load.blocks *= share, load.keys *= share;
    return load;
}

/* Lengths must have been checked: their sum is at most MOST_CONTEXT. */
void gpuperf_priv_batch_add(const gpuperf_deployment *deployment, double count, uint32_t new_tokens,
                            uint32_t past_tokens, struct batch *batch);
/* Sequences of any mix. `new_lens` may be NULL for one token each. */
void gpuperf_priv_batch_add_each(const gpuperf_deployment *deployment, const uint32_t *new_lens,
                                 const uint32_t *past_lens, size_t count, struct batch *batch);
/* The batch as if each `dp` group and each stage had one like it. */
void gpuperf_priv_batch_repeat(const gpuperf_deployment *deployment, struct batch *batch);
gpuperf_status gpuperf_priv_batch_read(const gpuperf_deployment *deployment, const gpuperf_step *step,
                                       struct batch *batch, gpuperf_error *error);

struct tally {
    double parts[PART_COUNT];
    gpuperf_estimate sum;
    double inherited_seconds, borrowed_seconds, extrapolated_seconds;
};

void gpuperf_priv_step_time(const gpuperf_deployment *deployment, const struct batch *batch, struct tally *tally);

/* The times that depend on a number of tokens alone, for a caller that takes many steps. Zeroed is empty. */
enum { MEMO_TOKENS = 16384 };
struct memo {
    double dense[MEMO_TOKENS], experts[MEMO_TOKENS], head[MEMO_TOKENS];
};

double gpuperf_priv_step_seconds(const gpuperf_deployment *deployment, const struct batch *batch, struct memo *memo);

/* Scales the parts, and returns their sum. `corrector` may be NULL. */
double gpuperf_priv_correct(const gpuperf_corrector *corrector, double *parts);
/* The half width of the interval that it has seen, or `unseen` while it has seen too little. */
double gpuperf_priv_corrector_spread(const gpuperf_corrector *corrector, double unseen);

static inline double corrected_seconds(const gpuperf_deployment *deployment, const struct batch *batch,
                                       const gpuperf_corrector *corrector)
{
    struct tally tally;
    gpuperf_priv_step_time(deployment, batch, &tally);
    return gpuperf_priv_correct(corrector, tally.parts);
}

static inline gpuperf_status check_timed(const gpuperf_deployment *deployment, gpuperf_error *error)
{
    REQUIRE(deployment);
    if (UNLIKELY(deployment->timing_error.status != GPUPERF_OK) && error)
        *error = deployment->timing_error;
    return deployment->timing_error.status;
}

static inline gpuperf_status check_tokens(uint64_t tokens, gpuperf_error *error)
{
    return UNLIKELY(tokens > MOST_CONTEXT) ? check_size(tokens, MOST_CONTEXT, "a sequence's length", error)
                                           : GPUPERF_OK;
}

#endif
