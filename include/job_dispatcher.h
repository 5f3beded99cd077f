// job-dispatcher: sends each job to the right executor and loses none.
//
// These rules hold for every function:
// - It returns JD_OK (0) and writes its outputs, or returns another jd_status and writes none.
//   jd_last_error() then gives the calling thread the reason.
// - NULL is JD_INVALID_ARGUMENT, except where a comment allows it and for an array of count 0.
// - Strings are NUL-terminated UTF-8. The library keeps no pointer to your strings or arrays.
// - What comes out through a `jd_x **` is yours: give it to jd_x_free, which accepts NULL. Free
//   things in any order, but not while a call on that same handle is running.
// - Any thread may make any call, on the same handles as other threads.
// - Fill an options struct with its _init function before you set its fields.

#ifndef JOB_DISPATCHER_H
#define JOB_DISPATCHER_H

// Made by cbindgen from dispatcher-ffi/src. To change it, edit that and run `make header`.

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As a capacity or max_backlog: no limit.
#define JD_UNLIMITED SIZE_MAX

// As a number of seconds: no limit.
#define JD_FOREVER HUGE_VAL

// As a priority: the least important class of max_wait, or 0 without max_wait.
#define JD_DEFAULT_PRIORITY INT64_MIN

// How a call ended. Later versions may add codes.
typedef enum {
  // Success.
  JD_OK = 0,
  // A NULL pointer, invalid UTF-8, an unknown enum value, or a number outside its range.
  JD_INVALID_ARGUMENT = 1,
  // There is no executor to place a job on, and the backlog has no room.
  JD_NO_EXECUTOR = 2,
  // The executors and the backlog have too little room.
  JD_QUEUE_FULL = 3,
  // The executor is not registered, or is draining.
  JD_UNKNOWN_EXECUTOR = 4,
  // The ID is taken, or another dispatcher holds the executor.
  JD_DUPLICATE_EXECUTOR = 5,
  // The lease has already ended.
  JD_STALE_LEASE = 6,
  // The dispatcher is closed.
  JD_CLOSED = 7,
  // The journal could not be opened or written.
  JD_JOURNAL = 8,
  // A bug in the library. Handles can still be freed.
  JD_PANIC = 9,
} jd_status;

// How a simulation chooses the next job.
typedef enum {
  // As a dispatcher with max_wait chooses.
  JD_POLICY_DEADLINE = 0,
  // The most important class first.
  JD_POLICY_PRIORITY = 1,
  // In the order of arrival.
  JD_POLICY_FIFO = 2,
} jd_policy;

// How to choose among executors that would finish a job equally soon.
typedef enum {
  // The first one added after the executor that took the last job, wrapping round.
  JD_TIE_BREAK_ROTATION = 0,
  // The one whose last placement is oldest.
  JD_TIE_BREAK_LEAST_RECENT = 1,
} jd_tie_break;

// A clock that moves only when told to, for tests.
typedef struct jd_clock jd_clock;

// Sends each job to the executor with room that would finish it first.
typedef struct jd_dispatcher jd_dispatcher;

// A named queue of jobs that a worker takes from. It works alone until a dispatcher holds it, and
// again, empty, after it has left.
typedef struct jd_executor jd_executor;

// One attempt at a job. It counts toward its executor's load until it ends.
typedef struct jd_lease jd_lease;

// The longest wait promised to one class of jobs.
typedef struct {
  // The class. A lower number is more important.
  int32_t priority;
  // The wait, in seconds.
  double seconds;
} jd_promise;

// How to make a dispatcher.
typedef struct {
  // Set by jd_dispatcher_options_init.
  size_t size;
  // A jd_tie_break. Default: JD_TIE_BREAK_ROTATION.
  uint32_t tie_break;
  // A job that has failed this often goes to the dead jobs; at least 1. Default: 3.
  uint32_t max_attempts;
  // How many jobs to accept while no executor has room, or JD_UNLIMITED. Default: 0.
  size_t max_backlog;
  // One promise for each class. Default: NULL, which is strict priority.
  const jd_promise *max_wait;
  // How many promises there are.
  size_t max_wait_count;
  // How many seconds an executor may be silent before jd_dispatcher_reap fails it. Set it well
  // above the gap between heartbeats, or healthy executors' jobs run twice. Default: JD_FOREVER.
  double heartbeat_timeout;
  // The source of deadlines and heartbeat times. Default: NULL, which is monotonic time.
  const jd_clock *clock;
  // Whether a job is synced to disk before the call that brings it returns. Without that, a
  // killed process still loses nothing, but a power cut can. Default: true.
  bool sync;
  // The folder that keeps jobs across restarts; made if it is missing. Its unfinished jobs are
  // placed over the executors given to jd_dispatcher_new. Default: NULL, which is no journal.
  const char *journal;
} jd_dispatcher_options;

// A list of executors.
typedef struct {
  // Their IDs.
  const char *const *ids;
  // How many there are.
  size_t count;
} jd_id_list;

// One executor's pending jobs.
typedef struct {
  // The executor.
  const char *executor_id;
  // Its jobs, next first.
  const int64_t *job_ids;
  // How many jobs there are.
  size_t count;
} jd_queue;

// Every executor's pending jobs at one instant.
typedef struct {
  // One for each executor, in the order added.
  const jd_queue *queues;
  // How many executors there are.
  size_t count;
} jd_state;

// A list of jobs.
typedef struct {
  // Their IDs.
  const int64_t *job_ids;
  // How many there are.
  size_t count;
} jd_job_list;

// How many jobs of one class started after their deadline.
typedef struct {
  // The class.
  int32_t priority;
  // Its late starts.
  uint64_t count;
} jd_late;

// Counts at one instant. Totals start when the dispatcher is made.
typedef struct {
  // Executors that take jobs.
  size_t executors;
  // Removed executors that still hold leases.
  size_t draining;
  // Jobs in executors' queues.
  size_t pending;
  // Jobs that no executor has room for.
  size_t backlog;
  // Live leases.
  size_t running;
  // Jobs that used up their attempts, and have not been cleared.
  size_t dead;
  // Total jobs taken in.
  uint64_t accepted;
  // Total jobs handed over for good, or whose lease was completed.
  uint64_t completed;
  // Total jobs cancelled.
  uint64_t cancelled;
  // Total attempts that failed, crashes included.
  uint64_t failures;
  // Total late starts for each class of max_wait, most important first.
  const jd_late *late;
  // How many classes there are.
  size_t late_count;
} jd_stats;

// How to make an executor.
typedef struct {
  // Set by jd_executor_options_init.
  size_t size;
  // The most jobs that it holds, pending and running; at least 1. Default: JD_UNLIMITED.
  size_t capacity;
  // How fast it works, relative to the others; positive and finite. Default: 1.
  double speed;
} jd_executor_options;

// A job for jd_order.
typedef struct {
  // Names it in the answer and in errors.
  int64_t job_id;
  // The first minute at which it can start.
  int64_t arrive;
  // A 32-bit number, or JD_DEFAULT_PRIORITY.
  int64_t priority;
} jd_arrival;

// The longest wait promised to one class of jobs, for jd_order.
typedef struct {
  // The class. A lower number is more important.
  int32_t priority;
  // The wait, in whole minutes.
  int64_t minutes;
} jd_order_promise;

// What to run a workload on. The backlog has no limit.
typedef struct {
  // Set by jd_simulation_options_init.
  size_t size;
  // A jd_policy. Default: JD_POLICY_DEADLINE.
  uint32_t policy;
  // The most jobs bound to one executor, or JD_UNLIMITED. Default: 1, as in a pool.
  size_t capacity;
  // One speed for each executor. Default: NULL, which is 1 for all.
  const double *speeds;
  // What lateness is measured against, under every policy. Default: NULL.
  const jd_promise *max_wait;
  // How many promises there are.
  size_t max_wait_count;
} jd_simulation_options;

// Columns with a row for each job, in any order.
typedef struct {
  // When each job arrives, in seconds.
  const double *arrive;
  // How many seconds each job runs at speed 1.
  const double *duration;
  // Each job's class. NULL puts all in the default one.
  const int32_t *priority;
  // How many jobs there are.
  size_t count;
} jd_workload;

// What became of a workload. The columns are in the order of its rows.
typedef struct {
  // When each job started.
  const double *start;
  // How long each job waited.
  const double *wait;
  // The index of the executor that ran each job.
  const uint32_t *executor;
  // How many jobs there are.
  size_t count;
  // The late starts of each class, most important first, zeros too.
  const jd_late *late;
  // How many classes there are.
  size_t late_count;
  // The share of the executors' time spent on jobs, from the first arrival to the last finish.
  double utilisation;
} jd_simulation;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". The string is static.
const char *jd_version(void);

// Makes a manual clock at 0.
jd_status jd_clock_new(jd_clock **out);

// Moves the clock forward.
jd_status jd_clock_advance(const jd_clock *clock, double seconds);

// The seconds since 0.
jd_status jd_clock_now(const jd_clock *clock, double *out);

// Frees the handle. Dispatchers that use the clock keep it.
void jd_clock_free(jd_clock *clock);

// Makes a dispatcher that holds `count` executors, in that order. Their handles stay yours.
// `options` may be NULL, for the defaults.
jd_status jd_dispatcher_new(jd_executor *const *executors,
                            size_t count,
                            const jd_dispatcher_options *options,
                            jd_dispatcher **out);

// Adds an executor, last in the order, with the jobs that it has. Its handle stays yours.
jd_status jd_dispatcher_add_executor(const jd_dispatcher *dispatcher, const jd_executor *executor);

// Removes an executor and reassigns its pending jobs, or refuses if they would not fit. While it
// still holds leases it is draining, and keeps its ID.
jd_status jd_dispatcher_remove_executor(const jd_dispatcher *dispatcher, const char *id);

// Declares a crash. The executor is gone at once; its running jobs each count one failure, and
// return with its pending ones.
jd_status jd_dispatcher_fail_executor(const jd_dispatcher *dispatcher, const char *id);

// A new handle to the executor named `id`.
jd_status jd_dispatcher_get_executor(const jd_dispatcher *dispatcher,
                                     const char *id,
                                     jd_executor **out);

// Accepts a job. `priority` is a 32-bit number (lower is more important) or JD_DEFAULT_PRIORITY.
//
// `executor_id` may be NULL. Otherwise it gets the ID of the executor that took the job, or NULL
// if the job waits in the backlog. Do not free the string. It is valid while that executor is in
// the dispatcher or has a handle, and, whatever other threads remove or free, until this thread
// calls this function again or ends.
jd_status jd_dispatcher_dispatch(const jd_dispatcher *dispatcher,
                                 int64_t job_id,
                                 int64_t priority,
                                 const char **executor_id);

// As jd_dispatcher_dispatch in a loop, but all or nothing.
jd_status jd_dispatcher_dispatch_many(const jd_dispatcher *dispatcher,
                                      const int64_t *job_ids,
                                      size_t count,
                                      int64_t priority);

// Removes every waiting job with this ID, and gives how many there were.
jd_status jd_dispatcher_cancel(const jd_dispatcher *dispatcher, int64_t job_id, size_t *out);

// Moves pending jobs off the fullest queues until none would finish sooner elsewhere, and gives
// how many moved.
jd_status jd_dispatcher_rebalance(const jd_dispatcher *dispatcher, size_t *out);

// Fails every executor that has been silent for more than heartbeat_timeout, and gives their IDs
// in the order added.
jd_status jd_dispatcher_reap(const jd_dispatcher *dispatcher, jd_id_list **out);

// A copy of each executor's pending jobs.
jd_status jd_dispatcher_get_state(const jd_dispatcher *dispatcher, jd_state **out);

// The jobs that no executor has room for, next first.
jd_status jd_dispatcher_get_backlog(const jd_dispatcher *dispatcher, jd_job_list **out);

// The jobs that used up their attempts, in that order. With `clear`, they are then forgotten.
jd_status jd_dispatcher_get_dead_jobs(const jd_dispatcher *dispatcher,
                                      bool clear,
                                      jd_job_list **out);

// Counts of jobs by state, and of late starts by class.
jd_status jd_dispatcher_stats(const jd_dispatcher *dispatcher, jd_stats **out);

// Wakes every waiter; from then on, calls that change anything return JD_CLOSED. No job is charged
// a failure. A journal is synced and given up to its next owner. Closing again does nothing. The
// handle must still be freed.
jd_status jd_dispatcher_close(const jd_dispatcher *dispatcher);

// Whether it has been closed.
jd_status jd_dispatcher_is_closed(const jd_dispatcher *dispatcher, bool *out);

// Frees the handle. Executors and leases carry on with the jobs already accepted, unless there is
// a journal: then the dispatcher closes, and the journal keeps the jobs.
void jd_dispatcher_free(jd_dispatcher *dispatcher);

// Makes an executor. `id` is not empty. `options` may be NULL, for the defaults.
jd_status jd_executor_new(const char *id, const jd_executor_options *options, jd_executor **out);

// Its ID. The string is valid until the handle is freed.
jd_status jd_executor_id(const jd_executor *executor, const char **out);

// Its pending jobs plus its running ones.
jd_status jd_executor_load(const jd_executor *executor, size_t *out);

// Its pending jobs, next first.
jd_status jd_executor_pending_jobs(const jd_executor *executor, jd_job_list **out);

// The most jobs that it holds, or JD_UNLIMITED.
jd_status jd_executor_capacity(const jd_executor *executor, size_t *out);

// Sets the capacity. Lowering it below the load evicts nothing.
jd_status jd_executor_set_capacity(const jd_executor *executor, size_t capacity);

// How fast it works, relative to the others.
jd_status jd_executor_speed(const jd_executor *executor, double *out);

// Sets the speed, for placements from now on.
jd_status jd_executor_set_speed(const jd_executor *executor, double speed);

// Gives this executor a job, at the default priority. JD_QUEUE_FULL if it has no room.
jd_status jd_executor_assign_job(const jd_executor *executor, int64_t job_id);

// Hands over the next job for good. If nothing is pending, `*found` is false and `*job_id` is 0.
jd_status jd_executor_execute_next_job(const jd_executor *executor, int64_t *job_id, bool *found);

// Lends the next job, waiting up to `timeout` seconds (or JD_FOREVER) for one; `*out` is NULL if
// none came. JD_UNKNOWN_EXECUTOR once the executor is out, and JD_CLOSED once its dispatcher is
// closed; both wake a wait.
jd_status jd_executor_start_next_job(const jd_executor *executor, double timeout, jd_lease **out);

// Gives a sign of life. JD_UNKNOWN_EXECUTOR once the executor is gone.
jd_status jd_executor_heartbeat(const jd_executor *executor);

// Frees the handle. A dispatcher that holds the executor keeps it, with its jobs.
void jd_executor_free(jd_executor *executor);

// The job.
jd_status jd_lease_job_id(const jd_lease *lease, int64_t *out);

// Which attempt this is, from 1.
jd_status jd_lease_attempt(const jd_lease *lease, uint32_t *out);

// Reports the job done. JD_STALE_LEASE if the lease has already ended, by a crash or otherwise.
// The handle must still be freed.
jd_status jd_lease_complete(const jd_lease *lease);

// Reports a failure: the job returns, or goes to the dead jobs if this was its last attempt.
// Otherwise as jd_lease_complete.
jd_status jd_lease_fail(const jd_lease *lease);

// Frees the handle. A lease that has not ended fails.
void jd_lease_free(jd_lease *lease);

// Fills in the defaults. `size` is `sizeof *options`.
jd_status jd_executor_options_init(jd_executor_options *options, size_t size);

// Fills in the defaults. `size` is `sizeof *options`.
jd_status jd_dispatcher_options_init(jd_dispatcher_options *options, size_t size);

// The order in which one worker runs jobs of one minute each, never idle while a job waits.
// Whenever some order keeps every promise, this one does. Without `max_wait` (NULL) it is strict
// priority. The jobs need not be sorted.
jd_status jd_order(const jd_arrival *jobs,
                   size_t count,
                   const jd_order_promise *max_wait,
                   size_t max_wait_count,
                   jd_job_list **out);

// Fills in the defaults. `size` is `sizeof *options`.
jd_status jd_simulation_options_init(jd_simulation_options *options, size_t size);

// Runs a workload on `executors` executors, through the real scheduling code in virtual time.
// `options` may be NULL, for the defaults.
jd_status jd_simulate(const jd_workload *workload,
                      size_t executors,
                      const jd_simulation_options *options,
                      jd_simulation **out);

// A percentile (0 to 100) of one class's waits, or of all with JD_DEFAULT_PRIORITY; NaN if there
// are none. `simulation` is a pointer from jd_simulate, not a copy of the struct.
jd_status jd_simulation_wait_percentile(const jd_simulation *simulation,
                                        double percent,
                                        int64_t priority,
                                        double *out);

// Frees the simulation and what it points to.
void jd_simulation_free(jd_simulation *simulation);

// A count of executors with which no job is late, while some job is with one fewer; at least 1.
jd_status jd_executors_needed(const jd_workload *workload,
                              const jd_promise *max_wait,
                              size_t max_wait_count,
                              size_t *out);

// Frees the list and what it points to.
void jd_job_list_free(jd_job_list *list);

// Frees the list and what it points to.
void jd_id_list_free(jd_id_list *list);

// Frees the state and what it points to.
void jd_state_free(jd_state *state);

// Frees the counts and what they point to.
void jd_stats_free(jd_stats *stats);

// Why this thread's last failed call failed; "" if none has. Never NULL. The string is valid
// until another call fails on this thread.
const char *jd_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* JOB_DISPATCHER_H */
