/* Staggered quarks in quiver.h: their arrays, their memory, and what is refused. The operators and the solves
 * are compared with numpy in tests/programs/test_python_staggered.py. */
#include "api/handles.h"
#include "tests/unit/client.h"

enum { NUMBERS = 2 * COLOUR_VECTOR, PADDED = NUMBERS + 1 };

/* A client, whose own fields are spinors, with HISQ quarks on unit links. */
struct hisq {
    struct client client;
    qv_operator *op;
    qv_field *x, *b;
};

static void hisq_open(struct hisq *hisq, const char *target, bool dry_run)
{
    qv_staggered_action action = QV_STAGGERED_ACTION_INIT;
    action.mass = 1;
    assert_int_equal(client_open(&hisq->client, target, dry_run), QV_OK);
    assert_int_equal(qv_operator_create_staggered(hisq->client.gauge, &action, &hisq->op), QV_OK);
    assert_int_equal(qv_field_create_for(hisq->op, 1, &hisq->x), QV_OK);
    assert_int_equal(qv_field_create_for(hisq->op, 1, &hisq->b), QV_OK);
}

static void hisq_close(struct hisq *hisq)
{
    qv_operator_destroy(hisq->op);
    qv_field_destroy(hisq->x);
    qv_field_destroy(hisq->b);
    client_close(&hisq->client);
}

/* Where an array has a site's record, or -1. */
static int record_of(int site, qv_order order)
{
    const bool is_odd = (site + site / 4 + site / 16 + site / 64) % 2;
    if (order == QV_LEXICOGRAPHIC)
        return site;
    if (order == QV_EVEN_ODD)
        return site / 2 + is_odd * CLIENT_SITES / 2;
    return is_odd == (order == QV_ODD_SITES) ? site / 2 : -1;
}

static void check_layout(struct hisq *hisq, const qv_layout *layout, void *array)
{
    double numbers[CLIENT_SITES][NUMBERS], found[CLIENT_SITES][NUMBERS];
    for (int site = 0; site < CLIENT_SITES; site++)
        for (int n = 0; n < NUMBERS; n++)
            numbers[site][n] = 1 + site * NUMBERS + n;
    assert_int_equal(qv_field_import(hisq->b, (const void *[]){numbers}, NULL), QV_OK);
    assert_int_equal(qv_field_export(hisq->b, (void *[]){array}, layout), QV_OK);
    assert_int_equal(qv_field_import(hisq->x, (const void *[]){array}, layout), QV_OK);
    assert_int_equal(qv_field_export(hisq->x, (void *[]){found}, NULL), QV_OK);

    bool right = true;
    for (int site = 0; site < CLIENT_SITES; site++) {
        const int record = record_of(site, layout->order);
        for (int n = 0; n < NUMBERS; n++) {
            right &= found[site][n] == (record < 0 ? 0 : numbers[site][n]);
            if (record < 0 || layout->memory == QV_DEVICE)
                continue;
            const int at = record * PADDED + n;
            right &= found[site][n] ==
                     (layout->precision == QV_SINGLE ? ((float *)array)[at] : ((double *)array)[at]);
        }
    }
    assert_true(on_every_rank(right));
}

static void colour_vectors_pass_through_every_layout(void **state)
{
    (void)state;
    FOR_EACH_TARGET(target)
    {
        struct hisq hisq;
        hisq_open(&hisq, target, false);
        struct pool pool = {.device = &hisq.client.context->core.domain.device};
        const size_t bytes = sizeof(double[CLIENT_SITES][PADDED]);
        void *on_host = pool_take(&pool, HOST_MEMORY, bytes),
             *on_device = pool_take(&pool, DEVICE_MEMORY, bytes);
        for (int order = QV_LEXICOGRAPHIC; order <= QV_ODD_SITES; order++) {
            for (int single = 0; single < 2; single++) {
                qv_layout layout = {.size = sizeof layout,
                                    .order = (qv_order)order,
                                    .precision = single ? QV_SINGLE : QV_DOUBLE,
                                    .stride = PADDED * (single ? sizeof(float) : sizeof(double))};
                check_layout(&hisq, &layout, on_host);
                layout.memory = QV_DEVICE;
                if (device_is_gpu(pool.device))
                    check_layout(&hisq, &layout, on_device);
            }
        }
        pool_release(&pool);
        hisq_close(&hisq);
    }
}

static void a_dry_run_predicts_the_memory_of_staggered_quarks(void **state)
{
    (void)state;
    const double source[CLIENT_SITES][NUMBERS] = {{1}, {0.3}, {0, 0.7}};
    double bytes[2];
    for (int dry = 0; dry < 2; dry++) {
        struct hisq hisq;
        qv_solver *solver;
        qv_context_info info = QV_CONTEXT_INFO_INIT;
        qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
        options.form = QV_EVEN_SQUARE;
        options.tolerance = 1e-20; /* which takes the solve through all its stages */
        hisq_open(&hisq, tested_targets[0], dry);
        assert_int_equal(qv_field_import(hisq.b, (const void *[]){dry ? NULL : source}, NULL), QV_OK);
        assert_int_equal(qv_operator_apply(hisq.op, QV_EVEN_SQUARE, 0, hisq.x, hisq.b), QV_OK);
        assert_int_equal(qv_solver_create(hisq.op, &options, &solver), QV_OK);
        assert_int_equal(qv_solve(solver, hisq.x, hisq.b), dry ? QV_OK : QV_NOT_CONVERGED);
        qv_context_describe(hisq.client.context, &info);
        bytes[dry] = (double)(info.host_bytes + info.gpu_bytes);
        qv_solver_destroy(solver);
        hisq_close(&hisq);
    }
    assert_below(bytes[0], bytes[1] + 1);
    assert_below(bytes[1], 1.05 * bytes[0]);
}

/* In the next two, the last rank alone is at fault wherever it can be. */
static void bad_staggered_actions_fail_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    const qv_staggered_action good = QV_STAGGERED_ACTION_INIT;
    qv_staggered_links links = QV_STAGGERED_LINKS_INIT;
    struct hisq hisq;
    struct client other;
    qv_operator *op;
    hisq_open(&hisq, tested_targets[0], false);
    qv_context *context = hisq.client.context;
    const qv_gauge *gauge = hisq.client.gauge;
    const struct {
        qv_staggered_action action;
        const char *reason;
    } faults[] = {{{.size = 0}, "qv_staggered_action"},
                  {{sizeof good, .kind = QV_HISQ + 1, .u0 = 1}, "kind"},
                  {{sizeof good, .kind = QV_ASQTAD, .u0 = 1, .epsilon = 0.1}, "epsilon"},
                  {{sizeof good, .kind = QV_HISQ, .u0 = 0.9}, "u0"},
                  {{sizeof good, .kind = QV_ASQTAD, .u0 = 0.088}, "from 0.5"},
                  {{sizeof good, .kind = QV_HISQ, .u0 = 1, .epsilon = NAN}, "from -2"},
                  {{sizeof good, .mass = NAN, .u0 = 1}, "mass"},
                  {{sizeof good, .phases = {INFINITY}, .u0 = 1}, "infinity"}};
    for (int n = 0; n < COUNT_OF(faults); n++) {
        assert_refused(qv_operator_create_staggered(gauge, last ? &faults[n].action : &good, &op), context,
                       faults[n].reason);
        assert_null(op);
    }
    assert_refused(qv_operator_create_of_links(last ? NULL : gauge, gauge, &links, &op), context, "NULL");
    assert_refused(qv_operator_create_at_mass(hisq.op, last ? 1e30 : 1, &op), context, "mass");
    assert_int_equal(client_open(&other, tested_targets[0], false), QV_OK);
    assert_refused(qv_operator_create_of_links(gauge, last ? other.gauge : gauge, &links, &op), context,
                   "two contexts");
    client_close(&other);
    if (world_size > 1) {
        assert_refused(qv_operator_create_at_mass(hisq.op, last, &op), context, "differ");
        assert_refused(qv_operator_create_of_links(gauge, last ? NULL : gauge, &links, &op), context,
                       "differ");
        links.hold_eta = last;
        assert_refused(qv_operator_create_of_links(gauge, gauge, &links, &op), context, "differ");
    }
    hisq_close(&hisq);
}

static void what_does_not_suit_a_kind_of_quarks_fails_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    const qv_solver_options good = QV_SOLVER_OPTIONS_INIT;
    const qv_action action = QV_ACTION_INIT;
    struct hisq hisq;
    qv_operator *wilson, *massless;
    qv_solver *solver;
    hisq_open(&hisq, tested_targets[0], false);
    struct client *client = &hisq.client;
    qv_context *context = client->context;
    assert_int_equal(client_use_multigrid(client), QV_OK);
    assert_refused(qv_multigrid_refresh(client->multigrid, hisq.op), context, "staggered");

    assert_int_equal(qv_operator_create(client->gauge, &action, &wilson), QV_OK);
    assert_refused(qv_operator_create_at_mass(wilson, 1, &massless), context, "only a staggered");
    assert_refused(qv_operator_apply(wilson, QV_FULL, 0, client->x, last ? hisq.b : client->b), context,
                   "acts on spinors");
    assert_refused(qv_operator_apply(wilson, QV_ODD_SQUARE, 0, client->x, client->b), context, "staggered");
    assert_refused(qv_operator_apply(hisq.op, QV_FULL, 0, last ? client->x : hisq.x, hisq.b), context,
                   "qv_field_create_for");
    assert_refused(qv_operator_apply(hisq.op, QV_ODD_SQUARE + 1, 0, hisq.x, hisq.b), context, "unknown");
    assert_int_equal(qv_operator_create_at_mass(hisq.op, 0, &massless), QV_OK);
    assert_refused(qv_operator_apply(massless, QV_SCHUR_SYMMETRIC, 0, hisq.x, hisq.b), context, "mass 0");
    assert_refused(qv_solver_create(massless, &good, &solver), context, "mass 0");
    qv_operator_destroy(massless);
    qv_operator_destroy(wilson);

    assert_int_equal(qv_solver_create(hisq.op, &good, &solver), QV_OK);
    assert_refused(qv_solve(solver, hisq.x, last ? client->b : hisq.b), context, "colour vectors");
    assert_refused(qv_solve(solver, last ? client->x : hisq.x, hisq.b), context, "colour vectors");
    qv_solver_destroy(solver);

    const struct {
        qv_solver_options options;
        const char *reason;
    } faults[] = {{{.method = QV_BICGSTAB}, "only CG"},
                  {{.multigrid = client->multigrid}, "multigrid"},
                  {{.form = QV_SCHUR_SYMMETRIC, .equations = QV_SHIFTED}, "QV_EVEN_SQUARE"},
                  {{.form = QV_EVEN_SQUARE, .equations = QV_NORMAL}, "already"},
                  {{.form = QV_ODD_SQUARE, .stop = QV_STOP_SLICES}, "square"}};
    for (int n = 0; n < COUNT_OF(faults); n++) {
        qv_solver_options options = faults[n].options;
        options.size = sizeof options;
        options.columns = options.max_iterations = 1;
        options.tolerance = good.tolerance;
        assert_refused(qv_solver_create(hisq.op, &options, &solver), context, faults[n].reason);
    }
    hisq_close(&hisq);
}

int run_api_staggered_tests(void)
{
    const struct CMUnitTest api_staggered[] = {
        cmocka_unit_test(colour_vectors_pass_through_every_layout),
        cmocka_unit_test(a_dry_run_predicts_the_memory_of_staggered_quarks),
        cmocka_unit_test(bad_staggered_actions_fail_on_every_rank),
        cmocka_unit_test(what_does_not_suit_a_kind_of_quarks_fails_on_every_rank),
    };
    return cmocka_run_group_tests(api_staggered, NULL, NULL);
}
