/* One block runs at a time, and of its threads one. A thread runs until it ends or must wait for others. */
#include "tests/simulated/threads.h"

#include "tests/simulated/accesses.h"
#include "tests/simulated/control.h"
#include "tests/simulated/fibers.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum meeting { NO_MEETING, SHUFFLE, BALLOT, WARP_SYNC, BLOCK_SYNC };

struct thread {
    int number; /* in its block */
    dim3 index;
    struct fiber *fiber; /* NULL until it starts */
    enum meeting waits_at;
    unsigned mask;
    int source;
    uint64_t value, result;
};

/* A bit for each lane. */
struct warp {
    unsigned alive, waiting;
};

/* Visits each number below `count` once, in steps of `stride`. */
struct tour {
    unsigned count, stride, at, visited;
};

struct simulated_place simulated_place;

static const struct simulated_launch *launch;
static struct tour block_tour;

static struct {
    struct thread threads[MAX_THREADS_IN_BLOCK];
    struct warp warps[MAX_THREADS_IN_BLOCK / WARP];
    struct tour warp_tour, lane_tour; /* of the threads that have not started */
    int alive, at_barrier;
    struct thread *woken[MAX_THREADS_IN_BLOCK];
    int woken_count;
} block;

static struct thread *running;

static struct fiber *all_fibers[MAX_THREADS_IN_BLOCK], *idle_fibers[MAX_THREADS_IN_BLOCK];
static int fiber_count, idle_count;

/* ---- Which thread runs next ---- */

static unsigned common_divisor(unsigned a, unsigned b)
{
    return b ? common_divisor(b, a % b) : a;
}

static struct tour seeded_tour(unsigned count)
{
    assert(count > 0);
    unsigned stride = rand_r(&simulated.seed) % count;
    while (common_divisor(count, stride) > 1)
        stride++;
    return (struct tour){.count = count, .stride = stride, .at = rand_r(&simulated.seed) % count};
}

static bool is_over(const struct tour *tour)
{
    return tour->visited == tour->count;
}

static unsigned step(struct tour *tour)
{
    tour->visited++;
    tour->at += tour->stride;
    if (tour->at >= tour->count)
        tour->at -= tour->count;
    return tour->at;
}

static void begin_block(void)
{
    block.alive = (int)(launch->shape.x * launch->shape.y);
    block.at_barrier = block.woken_count = 0;
    for (int warp = 0; warp < block.alive / WARP; warp++)
        block.warps[warp] = (struct warp){.alive = ~0U};
    block.warp_tour = seeded_tour(block.alive / WARP);
    block.lane_tour = (struct tour){0};
    const unsigned number = step(&block_tour);
    simulated_place.block = (dim3){number % launch->grid.x, number / launch->grid.x, 0};
    if (launch->kernel->is_traced)
        trace_begin_block();
}

/* NULL if all of the block's threads have started. */
static struct thread *fresh_thread(void)
{
    if (is_over(&block.lane_tour)) {
        if (is_over(&block.warp_tour))
            return NULL;
        step(&block.warp_tour);
        block.lane_tour = seeded_tour(WARP);
    }
    struct thread *thread = &block.threads[block.warp_tour.at * WARP + step(&block.lane_tour)];
    thread->fiber = NULL;
    thread->waits_at = NO_MEETING;
    return thread;
}

/* Sets `running`, to NULL at the end of the launch. Woken threads go first, so few are under way at once. */
static void choose_thread(void)
{
    if (!block.alive && is_over(&block_tour)) {
        running = NULL;
        return;
    }
    if (!block.alive)
        begin_block();
    struct thread *next = block.woken_count ? block.woken[--block.woken_count] : fresh_thread();
    if (!next)
        end_with_fault("deadlock: %d threads wait at the barrier, and %d for lanes of their warp",
                       block.at_barrier, block.alive - block.at_barrier);
    running = next;
    simulated_place.thread = running->index;
    if (launch->kernel->is_traced)
        trace_run_thread(running->number);
}

/* ---- Meetings ---- */

#define FOR_EACH_LANE(lane, mask)                                                             \
    for (unsigned left_ = (mask), (lane) = 0; left_ && ((lane) = __builtin_ctz(left_), true); \
         left_ &= left_ - 1)

static void wake(struct thread *thread)
{
    thread->waits_at = NO_MEETING;
    block.woken[block.woken_count++] = thread;
}

/* Holds the meeting that `caller` waits at, if all of its lanes have come. */
static void try_warp_meeting(const struct thread *caller)
{
    struct warp *warp = &block.warps[caller->number / WARP];
    struct thread *lanes = &block.threads[caller->number - caller->number % WARP];
    const enum meeting kind = caller->waits_at;
    const unsigned present = caller->mask & warp->alive;
    unsigned votes = 0;
    if (present & ~warp->waiting)
        return;
    FOR_EACH_LANE(lane, present) {
        if (lanes[lane].waits_at != kind || lanes[lane].mask != caller->mask)
            return;
        votes |= (unsigned)(lanes[lane].value != 0) << lane;
    }
    if (kind == WARP_SYNC && launch->kernel->is_traced)
        trace_order_lanes(lanes->number, present);
    FOR_EACH_LANE(lane, present) {
        const int source = lanes[lane].source;
        lanes[lane].result = kind == BALLOT          ? votes
                             : present >> source & 1 ? lanes[source].value
                                                     : UINT64_MAX;
        wake(&lanes[lane]);
    }
    warp->waiting &= ~present;
}

static void try_block_meeting(void)
{
    if (!block.at_barrier || block.at_barrier < block.alive)
        return;
    if (launch->kernel->is_traced)
        trace_order_block();
    for (struct tour warps = seeded_tour(block.warp_tour.count); !is_over(&warps);) {
        const unsigned warp = step(&warps);
        FOR_EACH_LANE(lane, block.warps[warp].alive)
            wake(&block.threads[warp * WARP + lane]);
    }
    block.at_barrier = 0;
}

/* Those who wait for it need not any longer. */
static void end_thread(const struct thread *thread)
{
    struct warp *warp = &block.warps[thread->number / WARP];
    const struct thread *lanes = thread - thread->number % WARP;
    warp->alive &= ~(1U << thread->number % WARP);
    block.alive--;
    FOR_EACH_LANE(lane, warp->waiting)
        if (lanes[lane].waits_at != NO_MEETING)
            try_warp_meeting(&lanes[lane]);
    try_block_meeting();
}

/* ---- Stacks ---- */

/* The body of each fiber. A thread that has not started takes over the stack of one that has ended. */
static void run_threads(void)
{
    for (;;) {
        struct fiber *own = running->fiber;
        launch->kernel->call(launch->arguments);
        end_thread(running);
        choose_thread();
        if (running && !running->fiber) {
            running->fiber = own;
        } else {
            idle_fibers[idle_count++] = own;
            fiber_switch(running ? running->fiber : NULL);
        }
    }
}

static void switch_to_running(void)
{
    assert(running);
    if (!running->fiber && !idle_count)
        idle_fibers[idle_count++] = all_fibers[fiber_count++] = fiber_create(run_threads);
    if (!running->fiber)
        running->fiber = idle_fibers[--idle_count];
    fiber_switch(running->fiber);
}

/* Returns when the running thread has been woken, and its turn has come. */
static void wait_for_others(void)
{
    const struct thread *self = running;
    choose_thread();
    if (running != self)
        switch_to_running();
}

static uint64_t meet_in_warp(enum meeting kind, unsigned mask, uint64_t value, int source)
{
    struct thread *self = running;
    const unsigned own_bit = 1U << self->number % WARP;
    if (!(mask & own_bit))
        end_with_fault("its lane is not in the mask %#x", mask);
    self->waits_at = kind;
    self->mask = mask;
    self->value = value;
    self->source = source;
    block.warps[self->number / WARP].waiting |= own_bit;
    try_warp_meeting(self);
    wait_for_others();
    return self->result;
}

/* ---- The interface ---- */

uint64_t simulated_shuffle(unsigned mask, uint64_t value, int source)
{
    return meet_in_warp(SHUFFLE, mask, value, source);
}

unsigned simulated_ballot(unsigned mask, bool vote)
{
    return (unsigned)meet_in_warp(BALLOT, mask, vote, 0);
}

void simulated_sync_warp(unsigned mask)
{
    meet_in_warp(WARP_SYNC, mask, 0, 0);
}

void simulated_sync_block(void)
{
    running->waits_at = BLOCK_SYNC;
    block.at_barrier++;
    try_block_meeting();
    wait_for_others();
}

void end_with_fault(const char *format, ...)
{
    const struct simulated_kernel *kernel = launch->kernel;
    char cause[sizeof simulated.fault / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(simulated.fault, sizeof simulated.fault, "%s in %d bits, thread %d of block %u: %s",
             kernel->name, kernel->storage_bits, running->number, simulated_place.block.x, cause);
    fiber_switch(NULL);
    abort();
}

void run_launch(const struct simulated_launch *given)
{
    launch = given;
    launch->kernel->launches++;
    simulated_place = (struct simulated_place){.block_shape = launch->shape, .grid_shape = launch->grid};
    for (unsigned y = 0, number = 0; y < launch->shape.y; y++)
        for (unsigned x = 0; x < launch->shape.x; x++, number++)
            block.threads[number] = (struct thread){.number = (int)number, .index = {x, y, 0}};
    block_tour = seeded_tour(launch->grid.x * launch->grid.y);
    block.alive = 0;
    if (launch->kernel->is_traced)
        trace_begin_launch(launch);
    choose_thread();
    switch_to_running();
    trace_end_launch();
    if (*simulated.fault) { /* threads have been left halfway */
        for (idle_count = 0; idle_count < fiber_count; idle_count++)
            fiber_restart(idle_fibers[idle_count] = all_fibers[idle_count]);
    }
}
