#include "formats/common/policies.h"

static const struct state_member members[] = {
    MEMBER("measured", struct policy_stats, measured, &as_count),
    MEMBER("candidates", struct policy_stats, candidates, &as_count),
    MEMBER("candidates_squared", struct policy_stats, candidates_squared, &as_count),
    MEMBER("entropy", struct policy_stats, entropy, &as_count),
    MEMBER("entropy_squared", struct policy_stats, entropy_squared, &as_count),
};
const struct coding as_policies = STRUCT_OF(members);

static json_t *moments_to_json(uint64_t sum, uint64_t squares, uint64_t count, double unit)
{
    const double mean = (double)sum / (double)count;
    const double variance = (double)squares / (double)count - mean * mean;
    return json_pack("{sf sf}", "mean", mean / unit, "std", sqrt(fmax(variance, 0)) / unit);
}

void put_policies(json_t **object, const struct policy_stats *stats)
{
    if (stats->measured > 0)
        json_put(object, "policy",
                 json_pack("{so so so}", "measured", json_from_count(stats->measured), "candidates",
                           moments_to_json(stats->candidates, stats->candidates_squared,
                                           stats->measured, 1),
                           "entropy",
                           moments_to_json(stats->entropy, stats->entropy_squared, stats->measured,
                                           ENTROPY_UNIT)));
}
