#include "lib/device/nccl_library.h"

#include "lib/base/portable.h"

#include <dlfcn.h>
#include <string.h>

const char *nccl_load(struct nccl_library *library)
{
    const struct {
        const char *name;
        void *member;
    } functions[] = {{"ncclGetVersion", &library->get_version},
                     {"ncclGetErrorString", &library->get_error_string},
                     {"ncclGetUniqueId", &library->get_unique_id},
                     {"ncclCommInitRank", &library->comm_init_rank},
                     {"ncclCommDestroy", &library->comm_destroy},
                     {"ncclCommAbort", &library->comm_abort},
                     {"ncclCommGetAsyncError", &library->comm_get_async_error},
                     {"ncclGroupStart", &library->group_start},
                     {"ncclGroupEnd", &library->group_end},
                     {"ncclSend", &library->send},
                     {"ncclRecv", &library->recv},
                     {"ncclAllReduce", &library->all_reduce}};
    void *loaded = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!loaded)
        return dlerror();
    for (int n = 0; n < COUNT_OF(functions); n++) {
        const void *address = dlsym(loaded, functions[n].name);
        if (!address)
            return dlerror();
        memcpy(functions[n].member, &address, sizeof address);
    }
    int version = 0;
    library->get_version(&version);
    return version < OLDEST_NCCL ? "this NCCL is older than 2.9.6" : NULL;
}
