/* The simulated device runs CUDA's warps and blocks as they are documented, and its trace finds their misuse.
 */
#include "tests/simulated/control.h"
#include "tests/simulated/profile.h"
#include "tests/unit/harness.h"
#include "tests/unit/specimens.h"

extern const struct specimen_kernels specimen_kernels_cuda_single;
static const struct specimen_kernels *const specimens = &specimen_kernels_cuda_single;

enum { THREADS = SPECIMEN_THREADS, ROOM = 4 * THREADS };

static cudaStream_t stream;
static struct specimen_args args; /* in[n] = 1000 + n, `out` has never been written, and the counter is 0 */
static int out[ROOM];

static int set_up(void **state)
{
    (void)state;
    int numbers[ROOM];
    for (int n = 0; n < ROOM; n++)
        numbers[n] = 1000 + n;
    args = (struct specimen_args){.distance = 1};
    return cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0) ||
           cudaMalloc((void **)&args.out, sizeof out) || cudaMalloc((void **)&args.in, sizeof numbers) ||
           cudaMalloc((void **)&args.counter, sizeof *args.counter) ||
           cudaMemcpy((void *)args.in, numbers, sizeof numbers, cudaMemcpyHostToDevice) ||
           cudaMemsetAsync(args.counter, 0, sizeof *args.counter, stream) || cudaStreamSynchronize(stream);
}

static int tear_down(void **state)
{
    (void)state;
    return cudaFree(args.out) || cudaFree((void *)args.in) || cudaFree(args.counter) ||
           cudaStreamDestroy(stream);
}

/* Waits for the stream. Returns the fault, or "", and lets the device go on. */
static const char *fault(void)
{
    static char text[sizeof simulated.fault];
    const cudaError_t error = cudaStreamSynchronize(stream);
    snprintf(text, sizeof text, "%s", error ? cudaGetErrorString(error) : "");
    *simulated.fault = '\0';
    return text;
}

static const char *launch(struct kernel kernel, struct specimen_args given)
{
    assert_int_equal(cudaLaunchKernel((const void *)kernel.entry, (dim3){SPECIMEN_BLOCKS, 1, 1},
                                      (dim3){SPECIMEN_WIDTH, 1, 1}, (void *[]){&given}, 0, stream),
                     cudaSuccess);
    const char *text = fault();
    cudaMemcpy(out, args.out, sizeof out, cudaMemcpyDeviceToHost);
    return text;
}

static void shuffles_stay_within_their_groups(void **state)
{
    (void)state;
    /* What lanes 8 to 15 get, with a distance of 3 and groups of 8. */
    static const int wanted[][8] = {[SHUFFLE_FROM] = {11, 11, 11, 11, 11, 11, 11, 11},
                                    [SHUFFLE_UP] = {8, 9, 10, 8, 9, 10, 11, 12},
                                    [SHUFFLE_DOWN] = {11, 12, 13, 14, 15, 13, 14, 15},
                                    [SHUFFLE_XOR] = {11, 10, 9, 8, 15, 14, 13, 12}};
    args.distance = 3;
    args.width = 8;
    for (args.shuffle = SHUFFLE_FROM; args.shuffle <= SHUFFLE_XOR; args.shuffle++) {
        assert_string_equal(launch(specimens->shuffle, args), "");
        for (int n = 0; n < THREADS; n++)
            assert_int_equal(out[n], wanted[args.shuffle][n % 8] + n / 8 * 8 - 8);
    }
}

static void a_warp_waits_for_all_lanes_that_have_not_ended(void **state)
{
    (void)state;
    unsigned votes = 0;
    for (int lane = 1; lane < WARP; lane += 2)
        votes |= (unsigned)(lane % 3 != 0) << lane;
    struct specimen_args careless = args;
    careless.is_careless = true;
    assert_contains(launch(specimens->vote, careless), "deadlock: 3 threads wait at the barrier, and 45 for");
    assert_string_equal(launch(specimens->vote, args), "");
    for (int n = 1; n < THREADS; n += 2)
        assert_int_equal((unsigned)out[n], votes);
}

static int misplaced_after_reversal(int first_number)
{
    int misplaced = 0;
    for (int n = 0; n < THREADS; n++)
        misplaced += out[n] != first_number + n / SPECIMEN_WIDTH * SPECIMEN_WIDTH + SPECIMEN_WIDTH - 1 -
                                   n % SPECIMEN_WIDTH;
    return misplaced;
}

static void shared_memory_needs_its_barrier(void **state)
{
    (void)state;
    assert_string_equal(launch(specimens->reverse, args), "");
    assert_int_equal(misplaced_after_reversal(1000), 0);
    struct specimen_args careless = args;
    careless.is_careless = true;
    careless.in += THREADS; /* or a block might find its numbers still in shared memory */
    const char *found = launch(specimens->reverse, careless);
    if (kernels_are_traced())
        assert_contains(found, "shared memory");
    else
        assert_int_equal(misplaced_after_reversal(1000 + THREADS), THREADS / 2);
}

static void the_seed_orders_the_blocks(void **state)
{
    (void)state;
    int first_tickets[8], orders = 0;
    for (int n = 0; n < COUNT_OF(first_tickets); n++) {
        bool is_taken[THREADS] = {false};
        simulated.seed = n / 2;
        cudaMemsetAsync(args.counter, 0, sizeof *args.counter, stream);
        assert_string_equal(launch(specimens->take_tickets, args), "");
        for (int thread = 0; thread < THREADS; thread++) {
            assert_in_range(out[thread], 0, THREADS - 1);
            assert_false(is_taken[out[thread]]);
            is_taken[out[thread]] = true;
        }
        first_tickets[n] = out[0];
        assert_int_equal(first_tickets[n], first_tickets[n - n % 2]);
        orders += first_tickets[n] / SPECIMEN_WIDTH != first_tickets[0] / SPECIMEN_WIDTH;
    }
    assert_true(orders > 0);
}

static void a_message_between_blocks_needs_its_fence(void **state)
{
    (void)state;
    assert_string_equal(launch(specimens->sum_blocks, args), "");
    assert_int_equal(out[0], 6015);
    args.is_careless = true;
    if (kernels_are_traced())
        assert_contains(launch(specimens->sum_blocks, args), "a race");
}

static void the_trace_finds_races_and_bad_addresses(void **state)
{
    (void)state;
    if (!kernels_are_traced())
        skip();
    const struct {
        struct kernel kernel;
        struct specimen_args args;
        const char *fault;
    } cases[] = {
        {specimens->gather, {args.out + THREADS, args.out, .distance = 0}, "memory that was never written"},
        {specimens->scatter, {args.out, .distance = 2}, "a race"},
        {specimens->gather, {(int *)args.in, args.in + 1, .distance = 1}, "a race"},
        {specimens->gather, {args.out, args.in, .distance = 5}, "a stray read of 4 bytes"},
        {specimens->gather, {args.out - 1, args.in, .distance = 1}, "a stray write of 4 bytes"},
        {specimens->gather, {args.out, (int[1]){0}, .distance = 0}, "a stray read"},
        {specimens->copy_vectors, {args.out, args.in + 2, .distance = 0}, "a misaligned read of 16 bytes"},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        set_case("number %d", n);
        assert_contains(launch(cases[n].kernel, cases[n].args), cases[n].fault);
    }
    cudaMemcpyAsync(out, args.out, sizeof out, cudaMemcpyDeviceToHost, stream);
    assert_contains(fault(), "a copy of memory that was never written");
}

/* Each warp makes one load and one store. */
static void the_trace_counts_sectors(void **state)
{
    (void)state;
    if (!kernels_are_traced())
        skip();
    const struct {
        struct kernel kernel;
        int distance, sectors, used_bytes;
    } cases[] = {{specimens->gather, 0, 1 + 4, 4 + 128},
                 {specimens->gather, 1, 4 + 4, 128 + 128},
                 {specimens->gather, 4, 16 + 4, 128 + 128},
                 {specimens->copy_vectors, 1, 16 + 16, 512 + 512}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct simulated_kernel *counts = (struct simulated_kernel *)cases[n].kernel.entry;
        counts->requests = counts->sectors = counts->used_bytes = 0;
        args.distance = cases[n].distance;
        assert_string_equal(launch(cases[n].kernel, args), "");
        assert_int_equal(counts->requests, 2 * THREADS / WARP);
        assert_int_equal(counts->sectors, cases[n].sectors * THREADS / WARP);
        assert_int_equal(counts->used_bytes, cases[n].used_bytes * THREADS / WARP);
    }
}

/* One pattern selects them all. */
#define SPECIMEN_TEST(test)                           \
    {                                                 \
        "warps_" #test, test, set_up, tear_down, NULL \
    }

int run_warp_tests(void)
{
    const struct CMUnitTest warps_and_blocks[] = {
        SPECIMEN_TEST(shuffles_stay_within_their_groups),
        SPECIMEN_TEST(a_warp_waits_for_all_lanes_that_have_not_ended),
        SPECIMEN_TEST(shared_memory_needs_its_barrier),
        SPECIMEN_TEST(the_seed_orders_the_blocks),
        SPECIMEN_TEST(a_message_between_blocks_needs_its_fence),
        SPECIMEN_TEST(the_trace_finds_races_and_bad_addresses),
        SPECIMEN_TEST(the_trace_counts_sectors),
    };
    return cmocka_run_group_tests(warps_and_blocks, NULL, NULL);
}
