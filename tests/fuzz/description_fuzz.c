/* libFuzzer target for descriptions in C. Seeds: examples/. */
#include "description.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_description("description", data, size);
}
