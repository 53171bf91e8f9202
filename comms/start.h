/* The start of MPI, for a process that nobody has started it for. */
#ifndef COMMS_START_H
#define COMMS_START_H

/* MPI_Init_thread, such that processes without a launcher can run side by side. `argc` and `argv` may be
 * NULL. */
void start_mpi(int *argc, char ***argv, int threading);

#endif
