/* The highest rate of arrivals that meets latency targets, found by replaying. */
#include "serving/replay.h"
#include "serving/trace.h"

struct search {
    const gpuperf_deployment *deployment;
    gpuperf_trace trace;
    gpuperf_replay_options options;
    double share;
    gpuperf_delay limit; /* of the latest rate that failed */
};

/* It stops as soon as too many have missed. */
static gpuperf_status try_rate(struct search *search, double rate, bool *passes, gpuperf_error *error)
{
    enum { STEPS_AT_ONCE = 1024 };
    gpuperf_replay *replay;
    search->options.requests_per_second = rate;
    TRY(gpuperf_replay_create(search->deployment, &search->trace, &search->options, &replay, error));
    const gpuperf_replay_totals *totals = &replay->totals;
    double least = search->share * totals->unfinished * (1 - 1e-12);
    while ((*passes = totals->on_target + totals->unfinished >= least) && totals->unfinished)
        (void)gpuperf_replay_advance(replay, STEPS_AT_ONCE, NULL, NULL);
    for (gpuperf_delay delay = GPUPERF_DELAY_TTFT; !*passes && delay <= GPUPERF_DELAY_LATENCY; delay++)
        search->limit = replay->missed[delay] > replay->missed[search->limit] ? delay : search->limit;
    gpuperf_replay_free(replay);
    return GPUPERF_OK;
}

/* Rejected requests count, since they are part of the rate that a trace is stretched to. */
static gpuperf_status find_capacity(struct search search, double *per_second, gpuperf_error *error)
{
    gpuperf_replay *replay;
    search.trace.arrival_seconds = NULL;
    search.options.requests_per_second = 0;
    TRY(gpuperf_replay_create(search.deployment, &search.trace, &search.options, &replay, error));
    (void)gpuperf_replay_advance(replay, 0, NULL, NULL);
    double seconds = replay->totals.seconds;
    gpuperf_replay_free(replay);
    if (seconds == 0)
        return FAIL_ARGUMENT(error, "no request of the trace can run: each is empty, or over the context or the pool");
    *per_second = search.trace.count / seconds;
    return GPUPERF_OK;
}

gpuperf_status gpuperf_rate_choose(const gpuperf_deployment *deployment, const gpuperf_trace *trace,
                                   const gpuperf_replay_options *options, double share, gpuperf_rate_choice *choice,
                                   gpuperf_error *error)
{
    struct search search = {.deployment = deployment, .share = share > 0 ? share : 0.9};
    gpuperf_rate_choice out = {0};
    TRY(gpuperf_priv_trace_read(trace, &search.trace, error));
    TRY(READ_OPTIONAL_STRUCT(search.options, options));
    TRY(CHECK_STRUCT(choice));
    if (!(share >= 0 && share <= 1))
        return FAIL_ARGUMENT(error, "share is %s; it is from 0 to 1", real_text(share).text);
    TRY(find_capacity(search, &out.saturated_per_second, error));

    double high = out.saturated_per_second, low = 0;
    for (double rate = high; high > 1.01 * low && rate > out.saturated_per_second / 1500;) {
        bool passes;
        TRY(try_rate(&search, rate, &passes, error));
        *(passes ? &low : &high) = rate;
        rate = low > 0 ? sqrt(low * high) : high / 2;
    }
    out.limit = search.limit;
    out.requests_per_second = low;
    return WRITE_STRUCT(choice, out);
}
