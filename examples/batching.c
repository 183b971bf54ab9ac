/* A scheduler's loop: ask what to run within 40 ms, take its blocks, run it, and say how long it took.
 * Usage: batching [DEVICE [CONFIG_JSON]] */
#include <gpuperf/gpuperf.h>

#include <stdio.h>
#include <stdlib.h>

enum { REQUESTS = 48, OUTPUT_TOKENS = 100 };

static gpuperf_error error;

static void check(gpuperf_status status)
{
    if (status != GPUPERF_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* Columns, as the library takes them: first the requests that run, then those that wait. */
static struct {
    uint32_t running, count;
    uint64_t sequence[REQUESTS];
    uint32_t past[REQUESTS], pending[REQUESTS], scheduled[REQUESTS], to_sample[REQUESTS];
} line;

static gpuperf_admission choose(const gpuperf_deployment *served, const gpuperf_kv_pool *pool,
                                const gpuperf_corrector *corrector)
{
    gpuperf_queue queue = GPUPERF_QUEUE_INIT;
    gpuperf_admission next = GPUPERF_ADMISSION_INIT;
    queue.running = line.running, queue.waiting = line.count - line.running;
    queue.past_tokens = line.past, queue.pending_tokens = line.pending, queue.scheduled_tokens = line.scheduled;
    queue.pool = pool, queue.corrector = corrector, queue.step_seconds = 0.040;
    check(gpuperf_admission_choose(served, &queue, &next, &error));
    return next;
}

static void take_blocks(gpuperf_kv_pool *pool, gpuperf_admission next)
{
    for (uint32_t i = 0; i < next.preempted; i++) { /* it waits first in line, to start again */
        uint32_t last = --line.running;
        check(gpuperf_kv_pool_release(pool, line.sequence[last], &error));
        line.pending[last] += line.past[last], line.past[last] = 0;
    }
    gpuperf_kv_step step = GPUPERF_KV_STEP_INIT;
    uint32_t advanced;
    step.count = line.running, step.sequences = line.sequence, step.tokens = line.scheduled;
    check(gpuperf_kv_pool_advance(pool, &step, &advanced, &error));
    for (uint32_t i = 0; i < next.admitted; i++) {
        gpuperf_kv_request request = GPUPERF_KV_REQUEST_INIT;
        gpuperf_kv_grant grant = GPUPERF_KV_GRANT_INIT;
        request.tokens = line.pending[line.running], request.chunk_tokens = line.scheduled[line.running];
        check(gpuperf_kv_pool_admit(pool, &request, &grant, &error));
        line.sequence[line.running++] = grant.sequence;
    }
}

/* Stands in for the GPU, and is a fifth slower than the library expects. */
static double run_model(const gpuperf_deployment *served, const gpuperf_step *step)
{
    gpuperf_estimate estimate = GPUPERF_ESTIMATE_INIT;
    check(gpuperf_step_estimate(served, step, &estimate, NULL, &error));
    return 1.2 * estimate.seconds;
}

static void sample(gpuperf_kv_pool *pool)
{
    uint32_t kept = 0, count = line.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pending = line.pending[i] - line.scheduled[i];
        if (!pending && line.to_sample[i] == 1) {
            check(gpuperf_kv_pool_release(pool, line.sequence[i], &error));
            line.running--, line.count--;
            continue;
        }
        line.sequence[kept] = line.sequence[i], line.past[kept] = line.past[i] + line.scheduled[i];
        line.to_sample[kept] = line.to_sample[i] - !pending, line.pending[kept++] = pending ? pending : 1;
    }
}

static void serve(const gpuperf_deployment *served, gpuperf_kv_pool *pool, gpuperf_corrector *corrector)
{
    unsigned steps = 0, late = 0, preemptions = 0;
    for (line.count = 0; line.count < REQUESTS; line.count++)
        line.pending[line.count] = 400 + 150 * (line.count % 16), line.to_sample[line.count] = OUTPUT_TOKENS;
    for (; line.count; steps++) {
        gpuperf_admission next = choose(served, pool, corrector);
        if (!next.decode_tokens && !next.prefill_tokens) {
            (void)fprintf(stderr, "a request is larger than the pool\n");
            exit(1);
        }
        take_blocks(pool, next);
        gpuperf_step step = GPUPERF_STEP_INIT;
        step.batch = line.running, step.new_lens = line.scheduled, step.past_lens = line.past;
        double seconds = run_model(served, &step);
        check(gpuperf_corrector_observe(corrector, served, &step, seconds, &error));
        sample(pool);
        late += seconds > 0.0404, preemptions += next.preempted;
    }
    printf("%d requests in %u steps, %u of them late, with %u preemptions\n", REQUESTS, steps, late, preemptions);
}

int main(int argc, char **argv)
{
    gpuperf_device *device;
    gpuperf_model *model;
    gpuperf_deployment *served;
    gpuperf_kv_pool *pool;
    gpuperf_corrector *corrector;
    gpuperf_deployment_config settings = GPUPERF_DEPLOYMENT_CONFIG_INIT;
    gpuperf_kv_pool_config blocks = GPUPERF_KV_POOL_CONFIG_INIT;
    settings.max_context = 4096;
    check(gpuperf_device_open(argc > 1 ? argv[1] : "rtx-4090", &device, &error));
    check(gpuperf_model_load(argc > 2 ? argv[2] : "examples/llama-8b.json", &model, &error));
    check(gpuperf_deployment_create(device, model, &settings, &served, &error));
    check(gpuperf_deployment_pool(served, &blocks, &error));
    check(gpuperf_kv_pool_create(&blocks, &pool, &error));
    check(gpuperf_corrector_create(0, &corrector, &error));
    serve(served, pool, corrector);
    gpuperf_corrector_free(corrector);
    gpuperf_kv_pool_free(pool);
    gpuperf_deployment_free(served);
    gpuperf_model_free(model);
    gpuperf_device_free(device);
    return 0;
}
