/* Reading a device's facts. */
#include "base/sized.h"
#include "base/text.h"
#include "device/device.h"

const char *gpuperf_device_id(const gpuperf_device *device)
{
    return device ? device->id : NULL;
}

fact_id gpuperf_priv_first_missing(const gpuperf_device *device, const fact_id *facts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!fact_known(device, facts[i]))
            return facts[i];
    }
    return NO_FACT;
}

gpuperf_caveats gpuperf_priv_caveats(const gpuperf_device *device, const fact_id *facts, size_t count)
{
    gpuperf_caveats caveats = 0;
    for (size_t i = 0; i < count; i++)
        caveats |= fact_caveats(device, facts[i]);
    return caveats;
}

void gpuperf_priv_report_missing(const gpuperf_device *device, fact_id fact, gpuperf_error *error)
{
    bool is_architecture = same_text(device->id, fact_text(device, FACT_ARCHITECTURE, ""));
    gpuperf_priv_report(error, GPUPERF_ERROR_MISSING_FACT, NULL, "%s does not state %s; %s", device->id,
                        gpuperf_priv_key_name(fact).text,
                        is_architecture ? "it is an architecture, so name a product or derive a device that states it"
                                        : "add it in a device file, or derive a device that states it");
}

static gpuperf_fact describe(const gpuperf_device *device, fact_id id)
{
    const struct key *key = gpuperf_priv_key_of(id);
    const struct fact *fact = &device->facts[id];
    bool holds_numbers = key->type == GPUPERF_FACT_INTEGERS;
    gpuperf_fact out = {
        .type = key->type,
        .dimension = key->dimension,
        .caveats = fact_caveats(device, id),
        .number = fact->items ? 0 : fact->number,
        .count = fact->count,
        .numbers = holds_numbers ? fact->items : NULL,
        .texts = holds_numbers ? NULL : fact->items,
    };
    struct text name = text_over(out.key, sizeof out.key);
    text_append(&name, gpuperf_priv_key_name(id).text);
    return out;
}

gpuperf_status gpuperf_device_fact(const gpuperf_device *device, const char *key, gpuperf_fact *fact,
                                   gpuperf_error *error)
{
    REQUIRE(device);
    REQUIRE(key);
    fact_id id = gpuperf_priv_key_find(key);
    if (id == NO_FACT && (id = gpuperf_priv_key_next_under(key, 0)) != NO_FACT)
        return FAIL(error, GPUPERF_ERROR_NOT_FOUND, "%s is a group of facts, such as %s", key,
                    gpuperf_priv_key_name(id).text);
    if (id == NO_FACT)
        return FAIL(error, GPUPERF_ERROR_NOT_FOUND, "%.80s: unknown key%s", key, gpuperf_priv_key_suggest(key).hint);
    if (!fact_known(device, id))
        return fail_missing(device, id, error);
    gpuperf_fact out = describe(device, id);
    return WRITE_STRUCT(fact, out);
}

gpuperf_status gpuperf_device_facts(const gpuperf_device *device, gpuperf_fact *facts, size_t stride, size_t capacity,
                                    size_t *needed, gpuperf_error *error)
{
    REQUIRE(device);
    size_t count = 0;
    for (fact_id id = 0; id < FACT_COUNT; id++) {
        if (fact_known(device, id) && facts && count < capacity) {
            gpuperf_fact out = describe(device, id);
            TRY(WRITE_ELEMENT(facts, stride, count, out));
        }
        count += fact_known(device, id);
    }
    return gpuperf_priv_finish_list(facts, capacity, count, needed, error);
}
