#include "tests/simulated/races.h"

#include <stdlib.h>

enum { NO_THREAD = -1 };

/* Its parents have lower numbers. One without a thread only joins them. */
struct span {
    int64_t thread;
    int parents[2];
    unsigned search; /* the latest that has reached it */
    int next;        /* in that search's queue */
};

static struct span *spans;
static int span_count, span_room;

static int new_span(int64_t thread, int first_parent, int second_parent)
{
    if (span_count >= span_room) {
        span_room = 2 * span_room + 1024;
        spans = reallocarray(spans, span_room, sizeof *spans);
        if (!spans)
            abort();
    }
    spans[span_count] = (struct span){.thread = thread, .parents = {first_parent, second_parent}};
    return span_count++;
}

static int joined(int a, int b)
{
    return a && b ? new_span(NO_THREAD, a, b) : a + b;
}

/* Ends the thread's span, and begins one that also comes after `visible`. */
static void cut(struct thread_order *thread, int visible)
{
    thread->now = new_span(spans[thread->now].thread, thread->now, visible);
}

/* Searches the ancestors of `later`, breadth first. */
static bool comes_before(int earlier, int later)
{
    static unsigned search;
    search++;
    spans[later].next = 0;
    for (int at = later, last = later; at; at = spans[at].next) {
        for (int n = 0; n < 2; n++) {
            const int parent = spans[at].parents[n];
            if (parent == earlier)
                return true;
            if (parent < earlier || spans[parent].search == search)
                continue;
            spans[parent].search = search;
            spans[parent].next = 0;
            last = spans[last].next = parent;
        }
    }
    return false;
}

static bool is_unordered(int earlier, int later)
{
    return earlier && spans[earlier].thread != spans[later].thread && !comes_before(earlier, later);
}

void races_begin_launch(void)
{
    span_count = 0;
    new_span(NO_THREAD, 0, 0);
}

struct thread_order races_begin_thread(int64_t thread)
{
    return (struct thread_order){.now = new_span(thread, 0, 0)};
}

void races_meet(struct thread_order *const *threads, int count)
{
    int all = 0;
    for (int n = 0; n < count; n++)
        all = joined(all, threads[n]->now);
    for (int n = 0; n < count; n++)
        cut(threads[n], all);
}

void races_fence(struct thread_order *thread)
{
    cut(thread, thread->observed);
    thread->fenced = thread->now;
    cut(thread, 0);
}

static void record_read(struct word_history *word, int span)
{
    if (spans[word->reads[0]].thread != spans[span].thread)
        word->reads[1] = word->reads[0];
    word->reads[0] = span;
}

/* Each atomic reads and writes, so it passes on what the earlier ones have published. */
static void record_atomic(struct thread_order *thread, struct word_history *word, bool releases)
{
    thread->observed = joined(thread->observed, word->published);
    word->published = joined(word->published, releases ? thread->now : thread->fenced);
    word->write = thread->now;
    word->write_is_atomic = true;
    cut(thread, 0);
}

int64_t races_access(struct thread_order *thread, struct word_history *word, enum access access)
{
    const bool is_atomic = access == ATOMIC || access == RELEASING_ATOMIC;
    if (!(is_atomic && word->write_is_atomic) && is_unordered(word->write, thread->now))
        return spans[word->write].thread;
    for (int n = 0; n < 2 && access != READ; n++)
        if (is_unordered(word->reads[n], thread->now))
            return spans[word->reads[n]].thread;

    if (access == READ)
        record_read(word, thread->now);
    else if (access == WRITE)
        *word = (struct word_history){.write = thread->now};
    else
        record_atomic(thread, word, access == RELEASING_ATOMIC);
    return NO_THREAD;
}
