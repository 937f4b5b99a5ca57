#include "base/temporary.h"

#include <glib.h>

static void (*pending)(void);

void bc_before_temporary_files(void (*prepare)(void)) { pending = prepare; }

void bc_prepare_temporary_files(void)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    if (pending)
        pending();
    pending = NULL;
    g_mutex_unlock(&lock);
}
