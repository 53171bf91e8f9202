/* NCCL, loaded while the program runs, so that neither the build nor a node needs it. The types and numbers
 * are those of its interface, which has kept them since sends and receives came in version 2.7. */
#ifndef LIB_DEVICE_NCCL_LIBRARY_H
#define LIB_DEVICE_NCCL_LIBRARY_H

#include <stddef.h>

/* The first whose sends and receives may be part of a graph. */
enum { OLDEST_NCCL = 20906 };

enum { NCCL_SUCCESS = 0, NCCL_SUM = 0 };

/* ncclUint8 and ncclUint64 */
enum { NCCL_BYTE = 1, NCCL_WORD = 5 };

struct nccl_id {
    char bytes[128];
};

/* Each is the function of the like name: `send` is ncclSend. A `team` is an ncclComm_t. */
struct nccl_library {
    int (*get_version)(int *version);
    const char *(*get_error_string)(int result);
    int (*get_unique_id)(struct nccl_id *id);
    int (*comm_init_rank)(void **team, int ranks, struct nccl_id id, int rank);
    int (*comm_destroy)(void *team);
    int (*comm_abort)(void *team);
    int (*comm_get_async_error)(void *team, int *result);
    int (*group_start)(void);
    int (*group_end)(void);
    int (*send)(const void *from, size_t count, int type, int peer, void *team, void *stream);
    int (*recv)(void *to, size_t count, int type, int peer, void *team, void *stream);
    int (*all_reduce)(const void *from, void *to, size_t count, int type, int operation, void *team,
                      void *stream);
};

/* Returns NULL, or why NCCL cannot be used; that text lasts until the next call. The library stays loaded. */
const char *nccl_load(struct nccl_library *library);

#endif
