#include "job/stop.h"

#include "lib/base/portable.h"
#include "lib/base/text.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Until a write has been timed: a share of the rate of reading, or else what is slow for a parallel file
 * system. */
#define WRITING_OVER_READING 0.25
#define ASSUMED_BYTES_PER_SECOND 1e8

static const struct {
    int number;
    const char *name;
} signals[] = {{.number = SIGUSR1, .name = "SIGUSR1"}, {.number = SIGUSR2, .name = "SIGUSR2"},
               {.number = SIGTERM, .name = "SIGTERM"}, {.number = SIGINT, .name = "SIGINT"},
               {.number = SIGHUP, .name = "SIGHUP"},   {.number = SIGXCPU, .name = "SIGXCPU"},
               {.number = SIGPIPE, .name = "SIGPIPE"}};

static volatile sig_atomic_t received; /* the first signal */

/* A launcher may pass one Ctrl-C on twice. One that comes later ends the program at once. */
static void note_signal(int number)
{
    static volatile time_t first_interrupt;
    if (!received)
        received = number;
    if (number == SIGINT && !first_interrupt)
        first_interrupt = time(NULL);
    if (number == SIGINT && time(NULL) > first_interrupt + 1) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
}

void stop_catch_signals(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (int n = 0; n < COUNT_OF(signals); n++) {
        struct sigaction before;
        sigaction(signals[n].number, &action, &before);
        if (signals[n].number == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &before, NULL);
    }
}

double stop_saving_seconds(const struct stop *stop)
{
    double rate = ASSUMED_BYTES_PER_SECOND;
    if (stop->write_rate)
        rate = stop->write_rate;
    else if (stop->read_rate)
        rate = WRITING_OVER_READING * stop->read_rate;
    return (stop->bytes_to_save + stop->eigenspace_bytes) / rate;
}

bool stop_is_due(struct stop *stop)
{
    const double now = wall_seconds();
    stop->longest_wait = fmax(stop->longest_wait, stop->looked_at ? now - stop->looked_at : 0);
    stop->looked_at = now;
    const double margin = 0.02 * stop->seconds + 2 * stop->longest_wait + 1.5 * stop_saving_seconds(stop);
    const bool is_late = stop->seconds && now - stop->began > stop->seconds - fmin(margin, stop->seconds / 2);
    return received || (is_late && stop->has_progress);
}

/* NULL for 0. */
static const char *name_of_signal(int number)
{
    for (int n = 0; n < COUNT_OF(signals); n++)
        if (signals[n].number == number)
            return signals[n].name;
    return NULL;
}

int stop_now(const struct stop *stop, struct comm *comm)
{
    enum { SIGNAL, IS_OVERDUE };
    double found[] = {
        [SIGNAL] = received, [IS_OVERDUE] = stop->seconds && wall_seconds() - stop->began > stop->seconds};
    comm_max(comm, found, COUNT_OF(found));
    const char *name = name_of_signal((int)found[SIGNAL]);
    if (!name)
        return status_fail(comm->status, CANCELLED,
                           "stopped early for the time limit; --resume goes on from here");
    if (found[IS_OVERDUE] && !stop->has_progress)
        return status_fail(
            comm->status, BAD_INPUT,
            "stopped on %s, and the time limit of %g s had passed before any work that could be "
            "saved; the job needs a longer one",
            name, stop->seconds);
    return status_fail(comm->status, CANCELLED, "stopped early on %s; --resume goes on from here", name);
}

double parse_duration(const char *text)
{
    enum { MOST_NUMBERS = 4, MOST_DIGITS = 9 };
    static const struct {
        const char *separators;
        double units[MOST_NUMBERS]; /* in seconds */
    } forms[] = {{.separators = ":", .units = {60, 1}},
                 {.separators = "::", .units = {3600, 60, 1}},
                 {.separators = "-::", .units = {86400, 3600, 60, 1}}};
    double plain;
    if (parse_reals(text, &plain, 1))
        return fmax(plain, 0);

    double numbers[MOST_NUMBERS] = {0};
    char separators[MOST_NUMBERS + 1] = "";
    for (int n = 0; n < MOST_NUMBERS; n++) {
        const size_t digits = strspn(text, "0123456789");
        if (!digits || digits > MOST_DIGITS)
            return 0;
        numbers[n] = (double)strtol(text, NULL, 10);
        separators[n] = text[digits];
        if (!separators[n])
            break;
        text += digits + 1;
    }
    double seconds = 0;
    for (int form = 0; form < COUNT_OF(forms); form++)
        if (!strcmp(separators, forms[form].separators))
            for (int n = 0; n < MOST_NUMBERS; n++)
                seconds += numbers[n] * forms[form].units[n];
    return seconds;
}
