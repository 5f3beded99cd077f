// The submitter's side: the dispatcher, its options and its counts.

#ifndef JOB_DISPATCHER_DISPATCHER_HPP
#define JOB_DISPATCHER_DISPATCHER_HPP

#include <utility>

#include "executor.hpp"

namespace jd {

// A clock that moves only when told to. It starts at 0, and its copies share one time.
class ManualClock {
public:
    ManualClock() : handle_(detail::make<jd_clock, jd_clock_free>(jd_clock_new)) {}

    void advance(Seconds span) const { detail::check(jd_clock_advance(handle(), span.count())); }

    Seconds now() const { return Seconds(detail::call<double>(jd_clock_now, handle())); }

    jd_clock *handle() const noexcept { return handle_.get(); }

private:
    std::shared_ptr<jd_clock> handle_;
};

enum class TieBreak : std::uint32_t {
    rotation = JD_TIE_BREAK_ROTATION,
    least_recent = JD_TIE_BREAK_LEAST_RECENT,
};

namespace detail {
inline jd_dispatcher_options dispatcher_defaults() { return defaults(jd_dispatcher_options_init); }
}  // namespace detail

// How to make a dispatcher. jd_dispatcher_options describes each field and its default.
struct Options {
    TieBreak tie_break = TieBreak(detail::dispatcher_defaults().tie_break);
    std::size_t max_backlog = detail::dispatcher_defaults().max_backlog;
    MaxWait max_wait{};
    std::uint32_t max_attempts = detail::dispatcher_defaults().max_attempts;
    Seconds heartbeat_timeout{detail::dispatcher_defaults().heartbeat_timeout};
    std::optional<ManualClock> clock{};
    std::optional<std::string> journal{};
    bool sync = detail::dispatcher_defaults().sync;
};

// Counts at one instant. jd_stats describes each field.
struct Stats {
    std::size_t executors, draining, pending, backlog, running, dead;
    std::uint64_t accepted, completed, cancelled, failures;
    std::map<Priority, std::uint64_t> late;
};

// Each executor's ID and pending jobs, with the executors in the order added.
using State = std::vector<std::pair<std::string, std::vector<JobId>>>;

// Sends each job to the executor with room that would finish it first. When it is destroyed, its
// executors and leases carry on with the jobs already accepted, unless it has a journal: then it
// closes, and the journal keeps the jobs.
class JobDispatcher {
public:
    JobDispatcher() : JobDispatcher(std::vector<Executor>()) {}

    explicit JobDispatcher(const std::vector<Executor> &executors, const Options &options = {}) {
        std::vector<jd_executor *> handles;
        for (const Executor &executor : executors) handles.push_back(executor.handle());
        const auto promises = detail::c_promises(options.max_wait);

        auto c = detail::dispatcher_defaults();
        c.tie_break = static_cast<std::uint32_t>(options.tie_break);
        c.max_backlog = options.max_backlog;
        c.max_wait = detail::data_or_null(promises);
        c.max_wait_count = promises.size();
        c.max_attempts = options.max_attempts;
        c.heartbeat_timeout = options.heartbeat_timeout.count();
        c.clock = options.clock ? options.clock->handle() : nullptr;
        c.journal = options.journal ? detail::c_str(*options.journal, "a journal's path") : nullptr;
        c.sync = options.sync;
        handle_.reset(
            detail::call<jd_dispatcher *>(jd_dispatcher_new, handles.data(), handles.size(), &c));
    }

    // Adds an executor, last in the order, with the jobs that it has.
    void add_executor(const Executor &executor) const {
        detail::check(jd_dispatcher_add_executor(handle(), executor.handle()));
    }

    // Removes an executor and reassigns its pending jobs, or throws if they would not fit.
    void remove_executor(const std::string &id) const {
        detail::check(jd_dispatcher_remove_executor(handle(), detail::c_str(id)));
    }

    // Declares a crash: its running jobs each count one failure, and return with its pending ones.
    void fail_executor(const std::string &id) const {
        detail::check(jd_dispatcher_fail_executor(handle(), detail::c_str(id)));
    }

    Executor get_executor(const std::string &id) const {
        return Executor(
            detail::call<jd_executor *>(jd_dispatcher_get_executor, handle(), detail::c_str(id)));
    }

    // Accepts a job, and returns the ID of its executor; nothing if it waits in the backlog.
    std::optional<std::string> dispatch(JobId job_id, std::optional<Priority> priority = {}) const {
        auto id = detail::call<const char *>(jd_dispatcher_dispatch, handle(), job_id,
                                             detail::c_priority(priority));
        if (!id) return std::nullopt;
        return std::optional<std::string>(std::in_place, id);
    }

    // As dispatch in a loop, but all or nothing.
    void dispatch_many(const std::vector<JobId> &job_ids,
                       std::optional<Priority> priority = {}) const {
        detail::check(jd_dispatcher_dispatch_many(handle(), job_ids.data(), job_ids.size(),
                                                  detail::c_priority(priority)));
    }

    // Removes every waiting job with this ID, and returns how many.
    std::size_t cancel(JobId job_id) const {
        return detail::call<std::size_t>(jd_dispatcher_cancel, handle(), job_id);
    }

    // Moves pending jobs until none would finish sooner elsewhere, and returns how many moved.
    std::size_t rebalance() const {
        return detail::call<std::size_t>(jd_dispatcher_rebalance, handle());
    }

    // Fails every executor that has been silent for more than heartbeat_timeout; returns their IDs.
    std::vector<std::string> reap() const {
        auto list = detail::make<jd_id_list, jd_id_list_free>(jd_dispatcher_reap, handle());
        return std::vector<std::string>(list->ids, list->ids + list->count);
    }

    State get_state() const {
        auto c = detail::make<jd_state, jd_state_free>(jd_dispatcher_get_state, handle());
        State state;
        for (const jd_queue *queue = c->queues; queue != c->queues + c->count; queue++) {
            state.emplace_back(queue->executor_id,
                               std::vector<JobId>(queue->job_ids, queue->job_ids + queue->count));
        }
        return state;
    }

    // The jobs that no executor has room for, next first.
    std::vector<JobId> get_backlog() const {
        return detail::jobs(jd_dispatcher_get_backlog, handle());
    }

    // The jobs that used up their attempts, in that order. With `clear`, they are then forgotten.
    std::vector<JobId> get_dead_jobs(bool clear = false) const {
        return detail::jobs(jd_dispatcher_get_dead_jobs, handle(), clear);
    }

    Stats stats() const {
        auto c = detail::make<jd_stats, jd_stats_free>(jd_dispatcher_stats, handle());
        return {c->executors,
                c->draining,
                c->pending,
                c->backlog,
                c->running,
                c->dead,
                c->accepted,
                c->completed,
                c->cancelled,
                c->failures,
                detail::late_by_class(c->late, c->late_count)};
    }

    // Wakes every waiter; from then on, calls that change anything throw ClosedError.
    void close() const { detail::check(jd_dispatcher_close(handle())); }

    bool is_closed() const { return detail::call<bool>(jd_dispatcher_is_closed, handle()); }

    jd_dispatcher *handle() const noexcept { return handle_.get(); }

private:
    detail::Owned<jd_dispatcher, jd_dispatcher_free> handle_;
};

}  // namespace jd

#endif
