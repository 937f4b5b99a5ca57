#ifndef BC_BASE_TEMPORARY_H
#define BC_BASE_TEMPORARY_H

/* To be called, from any thread, before a temporary file is made or a tool is started. In the
 * library it does nothing. The command has its own, which makes a folder for such files. */
void bc_prepare_temporary_files(void);

#endif
