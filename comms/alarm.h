/* Lets a rank that has failed tell the others at once, wherever they wait. */
#ifndef COMMS_ALARM_H
#define COMMS_ALARM_H

#include "comms/comm.h"

struct alarm {
    MPI_Comm mpi;
    int rank, size;
    bool has_rung; /* this rank has raised it, or heard it */
};

/* Only the first is collective. */
void alarm_open(struct alarm *alarm, const struct comm *comm);
void alarm_raise(struct alarm *alarm);
bool alarm_has_rung(struct alarm *alarm);
void alarm_close(struct alarm *alarm);

#endif
