/* The outcome of a call, and the log. Nothing in the library exits or prints by itself. */
#ifndef LIB_BASE_STATUS_H
#define LIB_BASE_STATUS_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* These are also the exit statuses of the programs. */
enum outcome { SUCCESS = 0, MACHINE_FAILED = 1, BAD_INPUT = 2, NOT_CONVERGED = 3, CANCELLED = 4 };

enum log_level { LOG_WARNING = 0, LOG_INFO = 1 };

enum { MESSAGE_SIZE = 1024 };

/* The first failure sticks, so a run of calls needs one test, at its end. */
struct status {
    int code;
    char message[MESSAGE_SIZE];
    void (*log)(void *user, int level, const char *line); /* NULL is silent */
    void *log_user;
};

/* Records a failure unless one stands already. Returns the code that stands. */
int status_fail(struct status *status, enum outcome code, const char *format, ...) PRINTF_LIKE(3);

/* Puts "PLACE: " before the message of a standing failure. Returns its code. */
int status_locate(struct status *status, const char *format, ...) PRINTF_LIKE(2);

void status_clear(struct status *status);

void status_log(const struct status *status, enum log_level level, const char *format, ...) PRINTF_LIKE(3);

/* Seconds on a monotonic clock. */
double wall_seconds(void);

#endif
