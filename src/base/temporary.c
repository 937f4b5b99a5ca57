#include "base/temporary.h"

__attribute__((weak)) void bc_prepare_temporary_files(void) {}
