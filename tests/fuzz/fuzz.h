/* What the libFuzzer targets share. Each parses its input, and takes what it gets on a tour of the queries. */
#ifndef GPUPERF_TESTS_FUZZ_H
#define GPUPERF_TESTS_FUZZ_H

#include "tour/tour.h"

#include <stdlib.h>
#include <string.h>

enum { FUZZ_DEVICES = 4, FUZZ_NUMBERS = 12, FUZZ_TEXTS = 6 };

/* Each target defines this. */
void fuzz(struct tour *tour, const uint8_t *data, size_t bytes);

/* Devices with different rules, opened once. `choice` may be any number. */
const gpuperf_device *fuzz_device(uint64_t choice);

/* An input of several arguments: whole numbers, then texts, each after a backtick. What is left out is 0 or NULL. */
struct fields {
    uint64_t numbers[FUZZ_NUMBERS];
    char *texts[FUZZ_TEXTS];
};

struct fields fields_read(const uint8_t *data, size_t bytes);
void fields_free(struct fields *fields);

void fuzz_compiler_output(struct tour *tour, const uint8_t *data, size_t bytes);
/* Frees the pattern. */
void fuzz_pattern(struct tour *tour, const gpuperf_device *device, gpuperf_pattern *pattern);

#endif
