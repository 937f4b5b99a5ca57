/* libFuzzer target for descriptions in JSON. Seeds: examples/ and tests/spec/kernels/. */
#include "description.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_description("json", data, size);
}
