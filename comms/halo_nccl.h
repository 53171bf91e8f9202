/* Halos over NCCL, which are only queued. */
#ifndef COMMS_HALO_NCCL_H
#define COMMS_HALO_NCCL_H

#include "comms/faces.h"

extern const struct transport_ops nccl_transport;

#endif
