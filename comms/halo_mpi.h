/* Halos over MPI's persistent requests. */
#ifndef COMMS_HALO_MPI_H
#define COMMS_HALO_MPI_H

#include "comms/faces.h"

/* The second is for a GPU, whose faces are staged or direct (comms/transport.h). */
extern const struct transport_ops mpi_transport, mpi_transport_for_gpu;

void halo_free_requests(struct halo *halo);

#endif
