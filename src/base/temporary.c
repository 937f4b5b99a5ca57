#include "base/temporary.h"

/* Weak, since a callback would need a global variable and the library has none. */
__attribute__((weak)) void bc_prepare_temporary_files(void) {}
