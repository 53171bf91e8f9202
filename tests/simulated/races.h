/* Finds races among the threads of one launch: two accesses to a word, of which one writes and not both are
 * atomic, with nothing that puts one before the other.
 *
 * A thread's life is cut into spans at each barrier, fence and atomic. A span comes after the thread's
 * previous one, and after those that the cut has made visible to it. The spans form a graph without circles,
 * and one access is before another if a path leads from its span to the other's. */
#ifndef SIMULATED_RACES_H
#define SIMULATED_RACES_H

#include <stdbool.h>
#include <stdint.h>

enum access { READ, WRITE, ATOMIC, RELEASING_ATOMIC };

/* Spans have positive numbers, and 0 is none. */
struct thread_order {
    int now;
    int fenced;   /* what its latest fence has ended, and its atomics publish */
    int observed; /* what its atomics have found published, and its next fence makes visible */
};

/* The latest accesses to a 4-byte word. Of many readers it keeps the last two threads. */
struct word_history {
    int write, reads[2];
    int published; /* by the atomics on it */
    bool write_is_atomic;
};

/* Forgets all spans, so that no history may be used again. */
void races_begin_launch(void);

struct thread_order races_begin_thread(int64_t thread);

/* What each of them has done comes before what any does next. */
void races_meet(struct thread_order *const *threads, int count);

void races_fence(struct thread_order *thread);

/* Records the access. Returns a thread that it races with, or -1. */
int64_t races_access(struct thread_order *thread, struct word_history *word, enum access access);

#endif
