// job-dispatcher: sends each job to the right executor and loses none.
//
// These rules hold for every function:
// - It returns JD_OK (0) and writes its outputs, or returns another jd_status and writes none.
//   jd_last_error() then gives the calling thread the reason.
// - NULL is JD_INVALID_ARGUMENT, except where a comment allows it and for an array of count 0.
// - Strings are NUL-terminated UTF-8. The library keeps no pointer to your strings or arrays.
// - Of `bytes, size, destructor`: without a destructor the bytes are copied, aligned as by malloc.
//   With one, the library keeps your pointer and never reads through it, and `size` is how much
//   memory that counts as.
// - A jd_work that you pass to a function is no longer yours, even if the call is refused.
// - A callback must return: no exception, longjmp or thread exit may leave it.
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

// As a pool's workers: one for each CPU that the process may use.
#define JD_ONE_PER_CPU SIZE_MAX

// As a number of seconds: no limit.
#define JD_FOREVER HUGE_VAL

// As a priority: the least important class of max_wait, or 0 without max_wait.
#define JD_DEFAULT_PRIORITY INT64_MIN

// How a call ended. Later versions may add codes.
typedef enum jd_status {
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
  // The job's function, or a unit's worker, returned other than 0.
  JD_JOB_FAILED = 10,
  // The job was cancelled.
  JD_CANCELLED = 11,
  // The job ran past its timeout.
  JD_TIMED_OUT = 12,
  // The unit never ran, since one that it depends on gave no value.
  JD_DEPENDENCY_FAILED = 13,
} jd_status;

// What a jd_value holds.
typedef enum jd_value_kind {
  // Nothing: the value of an empty sequence, or of a job without work.
  JD_VALUE_NOTHING = 0,
  // What a callback gave.
  JD_VALUE_BYTES = 1,
  // The values of parallel items without a reduction.
  JD_VALUE_LIST = 2,
} jd_value_kind;

// What a unit is to its job.
typedef enum jd_role {
  // Ordinary work.
  JD_ROLE_NORMAL = 0,
  // It receives the values of parallel items.
  JD_ROLE_REDUCTION = 1,
  // It receives every result, and the job ends when it does.
  JD_ROLE_CONTROLLER = 2,
} jd_role;

// Where a job or a unit stands.
typedef enum jd_work_status {
  // It has not started.
  JD_WORK_PENDING = 0,
  // It has started.
  JD_WORK_RUNNING = 1,
  // It gave a value.
  JD_WORK_COMPLETED = 2,
  // It failed, or the job ran past its timeout.
  JD_WORK_FAULTED = 3,
  // It was cancelled, its dependency failed, or its job ended first.
  JD_WORK_ABORTED = 4,
} jd_work_status;

// How a simulation chooses the next job.
typedef enum jd_policy {
  // As a dispatcher with max_wait chooses.
  JD_POLICY_DEADLINE = 0,
  // The most important class first.
  JD_POLICY_PRIORITY = 1,
  // In the order of arrival.
  JD_POLICY_FIFO = 2,
} jd_policy;

// How to choose among executors that would finish a job equally soon.
typedef enum jd_tie_break {
  // The first one added after the executor that took the last job, wrapping round.
  JD_TIE_BREAK_ROTATION = 0,
  // The one whose last placement is oldest.
  JD_TIE_BREAK_LEAST_RECENT = 1,
} jd_tie_break;

// A clock that moves only when told to, for tests.
typedef struct jd_clock jd_clock;

// One attempt's view of its job. It lasts until the worker returns, and so does what it lends.
typedef struct jd_context jd_context;

// Sends each job to the executor with room that would finish it first.
typedef struct jd_dispatcher jd_dispatcher;

// A named queue of jobs that a worker takes from. It works alone until a dispatcher holds it, and
// again, empty, after it has left.
typedef struct jd_executor jd_executor;

// The way to a job's value.
typedef struct jd_future jd_future;

// One attempt at a job. It counts toward its executor's load until it ends.
typedef struct jd_lease jd_lease;

// Where a callback leaves its value, or the words of its error. It lasts until the callback
// returns, and is for one thread at a time.
typedef struct jd_outcome jd_outcome;

// Runs jobs on threads, most urgent first.
typedef struct jd_pool jd_pool;

// A graph of units that has been submitted.
typedef struct jd_run jd_run;

// A unit, or a composite of units and composites. Every function that is given one takes it over,
// even when it refuses, so only work that you never pass on needs jd_work_free.
typedef struct jd_work jd_work;

// The longest wait promised to one class of jobs.
typedef struct jd_promise {
  // The class. A lower number is more important.
  int32_t priority;
  // The wait, in seconds.
  double seconds;
} jd_promise;

// How to make a dispatcher.
typedef struct jd_dispatcher_options {
  // Set by jd_dispatcher_options_init.
  size_t size;
  // A jd_tie_break. Default: JD_TIE_BREAK_ROTATION.
  uint32_t tie_break;
  // A job that has failed this often goes to the dead jobs; at least 1. Default: 3.
  uint32_t max_attempts;
  // How many jobs to accept while no executor has room, or JD_UNLIMITED. Default: 0.
  size_t max_backlog;
  // One promise for each class. Default: NULL, which is strict priority.
  const struct jd_promise *max_wait;
  // How many promises there are.
  size_t max_wait_count;
  // How many seconds an executor may be silent before jd_dispatcher_reap fails it. Set it well
  // above the gap between heartbeats, or healthy executors' jobs run twice. Default: JD_FOREVER.
  double heartbeat_timeout;
  // The source of deadlines and heartbeat times. Default: NULL, which is monotonic time.
  const struct jd_clock *clock;
  // Whether a job is synced to disk before the call that brings it returns. Without that, a
  // killed process still loses nothing, but a power cut can. Default: true.
  bool sync;
  // The folder that keeps jobs across restarts; made if it is missing. Its unfinished jobs are
  // placed over the executors given to jd_dispatcher_new. Default: NULL, which is no journal.
  const char *journal;
} jd_dispatcher_options;

// A list of executors.
typedef struct jd_id_list {
  // Their IDs.
  const char *const *ids;
  // How many there are.
  size_t count;
} jd_id_list;

// One executor's pending jobs.
typedef struct jd_queue {
  // The executor.
  const char *executor_id;
  // Its jobs, next first.
  const int64_t *job_ids;
  // How many jobs there are.
  size_t count;
} jd_queue;

// Every executor's pending jobs at one instant.
typedef struct jd_state {
  // One for each executor, in the order added.
  const struct jd_queue *queues;
  // How many executors there are.
  size_t count;
} jd_state;

// A list of jobs.
typedef struct jd_job_list {
  // Their IDs.
  const int64_t *job_ids;
  // How many there are.
  size_t count;
} jd_job_list;

// How many jobs of one class started after their deadline.
typedef struct jd_late {
  // The class.
  int32_t priority;
  // Its late starts.
  uint64_t count;
} jd_late;

// Counts at one instant. Totals start when the dispatcher is made.
typedef struct jd_stats {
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
  const struct jd_late *late;
  // How many classes there are.
  size_t late_count;
} jd_stats;

// How to make an executor.
typedef struct jd_executor_options {
  // Set by jd_executor_options_init.
  size_t size;
  // The most jobs that it holds, pending and running; at least 1. Default: JD_UNLIMITED.
  size_t capacity;
  // How fast it works, relative to the others; positive and finite. Default: 1.
  double speed;
} jd_executor_options;

// A job for jd_order.
typedef struct jd_arrival {
  // Names it in the answer and in errors.
  int64_t job_id;
  // The first minute at which it can start.
  int64_t arrive;
  // A 32-bit number, or JD_DEFAULT_PRIORITY.
  int64_t priority;
} jd_arrival;

// The longest wait promised to one class of jobs, for jd_order.
typedef struct jd_order_promise {
  // The class. A lower number is more important.
  int32_t priority;
  // The wait, in whole minutes.
  int64_t minutes;
} jd_order_promise;

// A pool's job. It returns 0, or any other number to fail.
typedef int (*jd_function)(void *data, struct jd_outcome *outcome);

// Frees what you handed over. It is called exactly once, on any thread, and even if the call that
// brought it is refused. It may call the library. NULL is allowed.
typedef void (*jd_destructor)(void *data);

// How to run one job.
typedef struct jd_submit_options {
  // Set by jd_submit_options_init.
  size_t size;
  // Its class. A lower number is more important. Default: JD_DEFAULT_PRIORITY.
  int64_t priority;
  // How many more times it may run after a failure. Default: 0.
  int64_t retries;
} jd_submit_options;

// A view of a value. What it points to belongs to the handle that it came from.
typedef struct jd_value {
  // Which of the fields below are set. The others are NULL and 0.
  enum jd_value_kind kind;
  // The bytes.
  const void *bytes;
  // How many bytes there are.
  size_t size;
  // A list's values.
  const struct jd_value *items;
  // How many values there are.
  size_t count;
} jd_value;

// Why a job or a unit gave no value. It belongs to the handle that it came from.
typedef struct jd_error {
  // JD_JOB_FAILED, JD_CANCELLED, JD_TIMED_OUT, JD_DEPENDENCY_FAILED or JD_NO_EXECUTOR.
  enum jd_status status;
  // What the callback that is to blame returned: the job's, a dependency's or the initializer.
  // 0 if none is.
  int code;
  // The value that this callback had set.
  struct jd_value detail;
  // The cause, in words.
  const char *message;
  // The unit that is to blame, or NULL.
  const char *unit_id;
} jd_error;

// Prepares an executor's thread. It returns 0, or any other number to fail.
typedef int (*jd_initializer)(void *data, const char *executor_id, struct jd_outcome *outcome);

// How to make a pool.
typedef struct jd_pool_options {
  // Set by jd_pool_options_init.
  size_t size;
  // How many executors to start with, named "worker-0" and so on. With 0, jobs wait until one
  // is added. Default: JD_ONE_PER_CPU.
  size_t workers;
  // How many jobs to accept beyond one for each executor. Default: JD_UNLIMITED.
  size_t max_backlog;
  // One promise for each class. Default: NULL, which is strict priority.
  const struct jd_promise *max_wait;
  // How many promises there are.
  size_t max_wait_count;
  // Runs on each executor's thread before its first job, perhaps on several at once. An executor
  // for which it fails three times in a row is removed. Default: NULL.
  jd_initializer initializer;
  // What the initializer is called with.
  void *initializer_data;
  // Frees that when the pool and its threads are gone, or jd_pool_new is refused (unless for
  // this struct's `size`, which leaves it unread).
  jd_destructor initializer_destructor;
} jd_pool_options;

// One of a pool's executors.
typedef struct jd_pool_executor {
  // Its ID.
  const char *id;
  // Whether it is running a job.
  bool is_running;
  // That job's number.
  uint64_t job_id;
} jd_pool_executor;

// A pool's executors at one instant.
typedef struct jd_pool_state {
  // In the order added.
  const struct jd_pool_executor *executors;
  // How many there are.
  size_t count;
} jd_pool_state;

// A pool's counts at one instant. Totals start when it is made.
typedef struct jd_pool_counts {
  // Executors that take jobs, or will once their thread has started.
  size_t executors;
  // Those of them that have started.
  size_t ready;
  // Removed executors that are finishing a job.
  size_t draining;
  // Jobs that have not started, or wait for another attempt.
  size_t waiting;
  // Jobs that are running.
  size_t running;
  // Total jobs taken in.
  uint64_t accepted;
  // Total jobs that gave a value.
  uint64_t completed;
  // Total jobs that ended in an error.
  uint64_t failed;
  // Total jobs cancelled.
  uint64_t cancelled;
  // Total failed attempts that were granted another.
  uint64_t retries;
  // Total late starts for each class of max_wait, most important first.
  const struct jd_late *late;
  // How many classes there are.
  size_t late_count;
} jd_pool_counts;

// What to run a workload on. The backlog has no limit.
typedef struct jd_simulation_options {
  // Set by jd_simulation_options_init.
  size_t size;
  // A jd_policy. Default: JD_POLICY_DEADLINE.
  uint32_t policy;
  // The most jobs bound to one executor, or JD_UNLIMITED. Default: 1, as in a pool.
  size_t capacity;
  // One speed for each executor. Default: NULL, which is 1 for all.
  const double *speeds;
  // What lateness is measured against, under every policy. Default: NULL.
  const struct jd_promise *max_wait;
  // How many promises there are.
  size_t max_wait_count;
} jd_simulation_options;

// Columns with a row for each job, in any order.
typedef struct jd_workload {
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
typedef struct jd_simulation {
  // When each job started.
  const double *start;
  // How long each job waited.
  const double *wait;
  // The index of the executor that ran each job.
  const uint32_t *executor;
  // How many jobs there are.
  size_t count;
  // The late starts of each class, most important first, zeros too.
  const struct jd_late *late;
  // How many classes there are.
  size_t late_count;
  // The share of the executors' time spent on jobs, from the first arrival to the last finish.
  double utilisation;
} jd_simulation;

// What a controller hears of: a unit's result, or a message. While you hold a result, new work can
// depend on its unit. It may outlive the job.
typedef struct jd_event {
  // Which unit ended, or sent the message.
  const char *unit_id;
  // Whether it is a message.
  bool is_message;
  // Which attempt sent the message, from 1; 0 in a result.
  uint32_t attempt;
  // The message, or the unit's value; nothing if there is an error.
  struct jd_value value;
  // Why the unit gave no value, or NULL.
  const struct jd_error *error;
} jd_event;

// Runs one unit, perhaps while other threads run others with the same `data`. It returns 0, or any
// other number to fail. `input` lasts until it returns.
typedef int (*jd_worker)(void *data,
                         const struct jd_context *context,
                         const void *input,
                         size_t size,
                         struct jd_outcome *outcome);

// How to make a unit.
typedef struct jd_unit_options {
  // Set by jd_unit_options_init.
  size_t size;
  // Unique within its job. Default: NULL, which is "#0", "#1" and so on, by its position.
  const char *id;
  // The IDs of the units that must succeed first, and whose values it receives. Default: NULL.
  const char *const *depends_on;
  // How many IDs there are.
  size_t depends_on_count;
  // Called in place of the job's worker, with the job's data. Default: NULL.
  jd_worker worker;
} jd_unit_options;

// How to run a graph of units.
typedef struct jd_job_options {
  // Set by jd_job_options_init.
  size_t size;
  // The class of each unit. Default: JD_DEFAULT_PRIORITY.
  int64_t priority;
  // How many more times a unit may run after a failure; never the controller. Default: 0.
  int64_t retries;
  // How many seconds the whole job may take, from its submission. Default: JD_FOREVER.
  double timeout;
} jd_job_options;

// How far a job has come. The controller is not counted.
typedef struct jd_progress {
  // The units that the job has so far.
  size_t total;
  // Those that gave a value.
  size_t completed;
  // Those that failed.
  size_t faulted;
  // Those that were aborted.
  size_t aborted;
  // The share of `total` that has ended, with what running units have reported; or what the
  // controller has reported, if it has.
  double fraction;
  // The latest text that came with a report, or NULL.
  const char *message;
} jd_progress;

// Where one unit stands.
typedef struct jd_unit_report {
  // Which unit.
  const char *id;
  // What it is to the job.
  enum jd_role role;
  // Where it stands.
  enum jd_work_status status;
  // Its current or last attempt, from 1.
  uint32_t attempt;
  // What that attempt has reported while it runs; 1 once it has completed.
  double fraction;
  // The text that came with that report, or NULL.
  const char *message;
} jd_unit_report;

// A job's units at one instant.
typedef struct jd_unit_list {
  // In the order that they joined.
  const struct jd_unit_report *units;
  // How many there are.
  size_t count;
} jd_unit_list;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". The string is static.
const char *jd_version(void);

// Makes a manual clock at 0.
enum jd_status jd_clock_new(struct jd_clock **out);

// Moves the clock forward.
enum jd_status jd_clock_advance(const struct jd_clock *clock, double seconds);

// The seconds since 0.
enum jd_status jd_clock_now(const struct jd_clock *clock, double *out);

// Frees the handle. Dispatchers that use the clock keep it.
void jd_clock_free(struct jd_clock *clock);

// Makes a dispatcher that holds `count` executors, in that order. Their handles stay yours.
// `options` may be NULL, for the defaults.
enum jd_status jd_dispatcher_new(struct jd_executor *const *executors,
                                 size_t count,
                                 const struct jd_dispatcher_options *options,
                                 struct jd_dispatcher **out);

// Adds an executor, last in the order, with the jobs that it has. Its handle stays yours.
enum jd_status jd_dispatcher_add_executor(const struct jd_dispatcher *dispatcher,
                                          const struct jd_executor *executor);

// Removes an executor and reassigns its pending jobs, or refuses if they would not fit. While it
// still holds leases it is draining, and keeps its ID.
enum jd_status jd_dispatcher_remove_executor(const struct jd_dispatcher *dispatcher,
                                             const char *id);

// Declares a crash. The executor is gone at once; its running jobs each count one failure, and
// return with its pending ones.
enum jd_status jd_dispatcher_fail_executor(const struct jd_dispatcher *dispatcher, const char *id);

// A new handle to the executor named `id`.
enum jd_status jd_dispatcher_get_executor(const struct jd_dispatcher *dispatcher,
                                          const char *id,
                                          struct jd_executor **out);

// Accepts a job. `priority` is a 32-bit number (lower is more important) or JD_DEFAULT_PRIORITY.
//
// `executor_id` may be NULL. Otherwise it gets the ID of the executor that took the job, or NULL
// if the job waits in the backlog. Do not free the string. It is valid while that executor is in
// the dispatcher or has a handle, and, whatever other threads remove or free, until this thread
// calls this function again or ends.
enum jd_status jd_dispatcher_dispatch(const struct jd_dispatcher *dispatcher,
                                      int64_t job_id,
                                      int64_t priority,
                                      const char **executor_id);

// As jd_dispatcher_dispatch in a loop, but all or nothing.
enum jd_status jd_dispatcher_dispatch_many(const struct jd_dispatcher *dispatcher,
                                           const int64_t *job_ids,
                                           size_t count,
                                           int64_t priority);

// Removes every waiting job with this ID, and gives how many there were.
enum jd_status jd_dispatcher_cancel(const struct jd_dispatcher *dispatcher,
                                    int64_t job_id,
                                    size_t *out);

// Moves pending jobs off the fullest queues until none would finish sooner elsewhere, and gives
// how many moved.
enum jd_status jd_dispatcher_rebalance(const struct jd_dispatcher *dispatcher, size_t *out);

// Fails every executor that has been silent for more than heartbeat_timeout, and gives their IDs
// in the order added.
enum jd_status jd_dispatcher_reap(const struct jd_dispatcher *dispatcher, struct jd_id_list **out);

// A copy of each executor's pending jobs.
enum jd_status jd_dispatcher_get_state(const struct jd_dispatcher *dispatcher,
                                       struct jd_state **out);

// The jobs that no executor has room for, next first.
enum jd_status jd_dispatcher_get_backlog(const struct jd_dispatcher *dispatcher,
                                         struct jd_job_list **out);

// The jobs that used up their attempts, in that order. With `clear`, they are then forgotten.
enum jd_status jd_dispatcher_get_dead_jobs(const struct jd_dispatcher *dispatcher,
                                           bool clear,
                                           struct jd_job_list **out);

// Counts of jobs by state, and of late starts by class.
enum jd_status jd_dispatcher_stats(const struct jd_dispatcher *dispatcher, struct jd_stats **out);

// Wakes every waiter; from then on, calls that change anything return JD_CLOSED. No job is charged
// a failure. A journal is synced and given up to its next owner. Closing again does nothing. The
// handle must still be freed.
enum jd_status jd_dispatcher_close(const struct jd_dispatcher *dispatcher);

// Whether it has been closed.
enum jd_status jd_dispatcher_is_closed(const struct jd_dispatcher *dispatcher, bool *out);

// Frees the handle. Executors and leases carry on with the jobs already accepted, unless there is
// a journal: then the dispatcher closes, and the journal keeps the jobs.
void jd_dispatcher_free(struct jd_dispatcher *dispatcher);

// Makes an executor. `id` is not empty. `options` may be NULL, for the defaults.
enum jd_status jd_executor_new(const char *id,
                               const struct jd_executor_options *options,
                               struct jd_executor **out);

// Its ID. The string is valid until the handle is freed.
enum jd_status jd_executor_id(const struct jd_executor *executor, const char **out);

// Its pending jobs plus its running ones.
enum jd_status jd_executor_load(const struct jd_executor *executor, size_t *out);

// Its pending jobs, next first.
enum jd_status jd_executor_pending_jobs(const struct jd_executor *executor,
                                        struct jd_job_list **out);

// The most jobs that it holds, or JD_UNLIMITED.
enum jd_status jd_executor_capacity(const struct jd_executor *executor, size_t *out);

// Sets the capacity. Lowering it below the load evicts nothing.
enum jd_status jd_executor_set_capacity(const struct jd_executor *executor, size_t capacity);

// How fast it works, relative to the others.
enum jd_status jd_executor_speed(const struct jd_executor *executor, double *out);

// Sets the speed, for placements from now on.
enum jd_status jd_executor_set_speed(const struct jd_executor *executor, double speed);

// Gives this executor a job, at the default priority. JD_QUEUE_FULL if it has no room.
enum jd_status jd_executor_assign_job(const struct jd_executor *executor, int64_t job_id);

// Hands over the next job for good. If nothing is pending, `*found` is false and `*job_id` is 0.
enum jd_status jd_executor_execute_next_job(const struct jd_executor *executor,
                                            int64_t *job_id,
                                            bool *found);

// Lends the next job, waiting up to `timeout` seconds (or JD_FOREVER) for one; `*out` is NULL if
// none came. JD_UNKNOWN_EXECUTOR once the executor is out, and JD_CLOSED once its dispatcher is
// closed; both wake a wait.
enum jd_status jd_executor_start_next_job(const struct jd_executor *executor,
                                          double timeout,
                                          struct jd_lease **out);

// Gives a sign of life. JD_UNKNOWN_EXECUTOR once the executor is gone.
enum jd_status jd_executor_heartbeat(const struct jd_executor *executor);

// Frees the handle. A dispatcher that holds the executor keeps it, with its jobs.
void jd_executor_free(struct jd_executor *executor);

// The job.
enum jd_status jd_lease_job_id(const struct jd_lease *lease, int64_t *out);

// Which attempt this is, from 1.
enum jd_status jd_lease_attempt(const struct jd_lease *lease, uint32_t *out);

// Reports the job done. JD_STALE_LEASE if the lease has already ended, by a crash or otherwise.
// The handle must still be freed.
enum jd_status jd_lease_complete(const struct jd_lease *lease);

// Reports a failure: the job returns, or goes to the dead jobs if this was its last attempt.
// Otherwise as jd_lease_complete.
enum jd_status jd_lease_fail(const struct jd_lease *lease);

// Frees the handle. A lease that has not ended fails.
void jd_lease_free(struct jd_lease *lease);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_executor_options_init(struct jd_executor_options *options, size_t size);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_dispatcher_options_init(struct jd_dispatcher_options *options, size_t size);

// The order in which one worker runs jobs of one minute each, never idle while a job waits.
// Whenever some order keeps every promise, this one does. Without `max_wait` (NULL) it is strict
// priority. The jobs need not be sorted.
enum jd_status jd_order(const struct jd_arrival *jobs,
                        size_t count,
                        const struct jd_order_promise *max_wait,
                        size_t max_wait_count,
                        struct jd_job_list **out);

// Accepts a job, which calls `function` with `data`. It never waits for room. `destructor` has
// freed `data` by the time the job has ended, or this call has been refused. `data` may be NULL;
// so may `options`, for the defaults, and `out`, if you need no handle.
enum jd_status jd_pool_submit(const struct jd_pool *pool,
                              jd_function function,
                              void *data,
                              jd_destructor destructor,
                              const struct jd_submit_options *options,
                              struct jd_future **out);

// Waits for the job to end, and gives its value, which lasts until the handle is freed. If it has
// none, this returns its error's status.
enum jd_status jd_future_result(const struct jd_future *future, struct jd_value *out);

// Waits for the job to end, and gives its error; NULL if it has a value.
enum jd_status jd_future_error(const struct jd_future *future, const struct jd_error **out);

// Waits up to `timeout` seconds (0 only looks, or JD_FOREVER), and says whether the job has ended.
enum jd_status jd_future_wait(const struct jd_future *future, double timeout, bool *out);

// Cancels the job unless it has started, and says whether this call did.
enum jd_status jd_future_cancel(const struct jd_future *future, bool *out);

// Whether the job is running now.
enum jd_status jd_future_is_running(const struct jd_future *future, bool *out);

// The job's number, as jd_pool_get_state shows it. A pool counts its jobs from 0.
enum jd_status jd_future_job_id(const struct jd_future *future, uint64_t *out);

// Frees the handle, and the job's value once there is one. The job still runs.
void jd_future_free(struct jd_future *future);

// Makes a pool, and starts its threads. `options` may be NULL, for the defaults.
enum jd_status jd_pool_new(const struct jd_pool_options *options, struct jd_pool **out);

// Adds an executor. Of the free ones, that with the highest `speed` takes a job; 1 is usual. With
// a NULL `id`, one is made up. `out`, which may be NULL, gets a list of that one ID.
enum jd_status jd_pool_add_executor(const struct jd_pool *pool,
                                    const char *id,
                                    double speed,
                                    struct jd_id_list **out);

// Removes an executor. Its running job finishes, and it starts no other.
enum jd_status jd_pool_remove_executor(const struct jd_pool *pool, const char *id);

// Each executor, with the job that it is running.
enum jd_status jd_pool_get_state(const struct jd_pool *pool, struct jd_pool_state **out);

// Counts of executors and of jobs by state, and of late starts by class.
enum jd_status jd_pool_stats(const struct jd_pool *pool, struct jd_pool_counts **out);

// Takes no more jobs or executors. Waiting jobs still run, unless `cancel_waiting`. With `wait` it
// returns once every job has ended and every thread is gone, except on the pool's own threads.
enum jd_status jd_pool_shutdown(const struct jd_pool *pool, bool wait, bool cancel_waiting);

// Shuts down as jd_pool_shutdown(pool, true, false) does, and frees the handle. Futures and runs
// stay usable.
void jd_pool_free(struct jd_pool *pool);

// The executor that runs the calling job or initializer; NULL on any other thread. The string
// lasts until that callback returns.
enum jd_status jd_current_executor(const char **out);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_pool_options_init(struct jd_pool_options *options, size_t size);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_submit_options_init(struct jd_submit_options *options, size_t size);

// Sets the callback's value, in place of any earlier one. Without this it is 0 bytes. If the
// callback then fails, this is its error's `detail`.
enum jd_status jd_outcome_set_value(struct jd_outcome *outcome,
                                    const void *bytes,
                                    size_t size,
                                    jd_destructor destructor);

// Sets the message of the callback's error, which counts only if it returns other than 0. Bytes
// that are not UTF-8 are replaced, so that no error is lost for its spelling.
enum jd_status jd_outcome_set_error(struct jd_outcome *outcome, const char *message);

// Frees the state and what it points to.
void jd_pool_state_free(struct jd_pool_state *state);

// Frees the counts and what they point to.
void jd_pool_counts_free(struct jd_pool_counts *counts);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_simulation_options_init(struct jd_simulation_options *options, size_t size);

// Runs a workload on `executors` executors, through the real scheduling code in virtual time.
// `options` may be NULL, for the defaults.
enum jd_status jd_simulate(const struct jd_workload *workload,
                           size_t executors,
                           const struct jd_simulation_options *options,
                           struct jd_simulation **out);

// A percentile (0 to 100) of one class's waits, or of all with JD_DEFAULT_PRIORITY; NaN if there
// are none. `simulation` is a pointer from jd_simulate, not a copy of the struct.
enum jd_status jd_simulation_wait_percentile(const struct jd_simulation *simulation,
                                             double percent,
                                             int64_t priority,
                                             double *out);

// Frees the simulation and what it points to.
void jd_simulation_free(struct jd_simulation *simulation);

// A count of executors with which no job is late, while some job is with one fewer; at least 1.
enum jd_status jd_executors_needed(const struct jd_workload *workload,
                                   const struct jd_promise *max_wait,
                                   size_t max_wait_count,
                                   size_t *out);

// Frees the list and what it points to.
void jd_job_list_free(struct jd_job_list *list);

// Frees the list and what it points to.
void jd_id_list_free(struct jd_id_list *list);

// Frees the state and what it points to.
void jd_state_free(struct jd_state *state);

// Frees the counts and what they point to.
void jd_stats_free(struct jd_stats *stats);

// Why this thread's last failed call failed; "" if none has. Never NULL. The string is valid
// until another call fails on this thread.
const char *jd_last_error(void);

// What this unit is to the job.
enum jd_status jd_context_role(const struct jd_context *context, enum jd_role *out);

// This unit's ID.
enum jd_status jd_context_unit_id(const struct jd_context *context, const char **out);

// Which attempt this is, from 1.
enum jd_status jd_context_attempt(const struct jd_context *context, uint32_t *out);

// Whether the job no longer wants this unit. A long one should look now and then, and return.
enum jd_status jd_context_is_cancelled(const struct jd_context *context, bool *out);

// A list: the values of depends_on in order; then a reduction's items, or the item before in a
// sequence.
enum jd_status jd_context_dependency_results(const struct jd_context *context,
                                             struct jd_value *out);

// Adds work to the job. It starts at once, and is forgotten if this attempt fails. A cycle, or an
// unknown or repeated ID, refuses all of it. JD_CLOSED in a cancelled unit.
enum jd_status jd_context_schedule_work(const struct jd_context *context, struct jd_work *work);

// Sends a message to the controller, if there is one.
enum jd_status jd_context_send(const struct jd_context *context,
                               const void *bytes,
                               size_t size,
                               jd_destructor destructor);

// Says how far this attempt has come, from 0 to 1. `message` may be NULL.
enum jd_status jd_context_report_progress(const struct jd_context *context,
                                          double fraction,
                                          const char *message);

// For the controller only: waits for the next result or message. NULL when no other unit is
// unfinished, or the job has ended; it can be called again after scheduling more.
enum jd_status jd_context_next_event(const struct jd_context *context, struct jd_event **out);

// As jd_context_next_event, but messages are dropped.
enum jd_status jd_context_next_result(const struct jd_context *context, struct jd_event **out);

// Frees the event and what it points to.
void jd_event_free(struct jd_event *event);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_unit_options_init(struct jd_unit_options *options, size_t size);

// Fills in the defaults. `size` is `sizeof *options`.
enum jd_status jd_job_options_init(struct jd_job_options *options, size_t size);

// Frees the progress and what it points to.
void jd_progress_free(struct jd_progress *progress);

// Frees the list and what it points to.
void jd_unit_list_free(struct jd_unit_list *list);

// Starts a job, whose units each call `worker` with `data`. With a `controller`, a unit that gets a
// thread of its own, the job ends when that does. Without one, it ends with the value of `work`
// once all units have succeeded, or with the first failure. A cycle, or an unknown or repeated ID,
// refuses it, and none of it runs.
//
// `destructor` frees `data` when the job has ended, its workers have returned, and its handle has
// been freed. All may be NULL but `pool` and `worker`.
enum jd_status jd_pool_submit_job(const struct jd_pool *pool,
                                  jd_worker worker,
                                  void *data,
                                  jd_destructor destructor,
                                  struct jd_work *work,
                                  struct jd_work *controller,
                                  const struct jd_job_options *options,
                                  struct jd_run **out);

// Waits for the job to end, and gives its value, which lasts until the handle is freed. If it has
// none, this returns its error's status.
enum jd_status jd_run_result(const struct jd_run *run, struct jd_value *out);

// Waits for the job to end, and gives its error; NULL if it has a value.
enum jd_status jd_run_error(const struct jd_run *run, const struct jd_error **out);

// Waits up to `timeout` seconds (0 only looks, or JD_FOREVER), and says whether the job has ended.
enum jd_status jd_run_wait(const struct jd_run *run, double timeout, bool *out);

// Ends the job: waiting units are aborted, and running ones see that they are cancelled. Says
// whether this call ended it.
enum jd_status jd_run_cancel(const struct jd_run *run, bool *out);

// Where the job stands.
enum jd_status jd_run_status(const struct jd_run *run, enum jd_work_status *out);

// How far the job has come.
enum jd_status jd_run_progress(const struct jd_run *run, struct jd_progress **out);

// Where each unit stands.
enum jd_status jd_run_units(const struct jd_run *run, struct jd_unit_list **out);

// Frees the handle, and the job's value once there is one. The job still runs.
void jd_run_free(struct jd_run *run);

// Makes a unit: one call of a worker, with these bytes as its input. `options` may be NULL, for
// the defaults.
enum jd_status jd_work_unit(const void *bytes,
                            size_t size,
                            jd_destructor destructor,
                            const struct jd_unit_options *options,
                            struct jd_work **out);

// Makes work whose items may run at once. Its value is the list of theirs, or that of `reduction`,
// a unit that receives them. `reduction` may be NULL.
enum jd_status jd_work_parallel(struct jd_work *const *items,
                                size_t count,
                                struct jd_work *reduction,
                                struct jd_work **out);

// Makes work whose items each receive the value of the one before. Its value is the last one's.
enum jd_status jd_work_sequence(struct jd_work *const *items, size_t count, struct jd_work **out);

// Frees work that has not been passed on.
void jd_work_free(struct jd_work *work);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* JOB_DISPATCHER_H */
