/* A name for a process that no other has, on any machine or at any time; and whether it still runs. */
#ifndef JOB_OUTPUTS_OWNER_H
#define JOB_OUTPUTS_OWNER_H

/* MACHINE-PID-START, where a machine is one boot of a kernel and one space of process ids. */
struct owner {
    char text[64];
};

struct owner owner_of_this_process(void);

/* OWNER_ELSEWHERE is also the answer where the system does not tell. */
enum owner_state { OWNER_ALIVE, OWNER_DEAD, OWNER_ELSEWHERE };

enum owner_state owner_state(const char *owner);

#endif
