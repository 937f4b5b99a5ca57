#ifndef BC_BASE_TEMPORARY_H
#define BC_BASE_TEMPORARY_H

/* To be called, from any thread, before a temporary file is made or a tool is started. */
void bc_prepare_temporary_files(void);
/* Has `prepare` called the first time. The command sets one, before it starts any thread. */
void bc_before_temporary_files(void (*prepare)(void));

#endif
