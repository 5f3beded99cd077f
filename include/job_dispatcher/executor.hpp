// The worker's side: executors and leases.

#ifndef JOB_DISPATCHER_EXECUTOR_HPP
#define JOB_DISPATCHER_EXECUTOR_HPP

#include "values.hpp"

namespace jd {

// One attempt at a job. It counts toward its executor's load until it ends, and fails if it is
// destroyed unfinished, as by an exception.
class Lease {
public:
    // Takes ownership of a C handle.
    explicit Lease(jd_lease *handle) noexcept : handle_(handle) {}

    JobId job_id() const { return detail::call<JobId>(jd_lease_job_id, handle()); }

    // Which attempt this is, from 1.
    std::uint32_t attempt() const {
        return detail::call<std::uint32_t>(jd_lease_attempt, handle());
    }

    // Reports the job done. Throws StaleLeaseError if the lease has already ended.
    void complete() const { detail::check(jd_lease_complete(handle())); }

    // Reports a failure: the job returns, or goes to the dead jobs if this was its last attempt.
    void fail() const { detail::check(jd_lease_fail(handle())); }

    jd_lease *handle() const noexcept { return handle_.get(); }

private:
    detail::Owned<jd_lease, jd_lease_free> handle_;
};

// A named queue of jobs that a worker takes from. Copies are the same executor.
class Executor {
public:
    explicit Executor(const std::string &id, std::size_t capacity = unlimited, double speed = 1.0) {
        auto options = detail::defaults(jd_executor_options_init);
        options.capacity = capacity;
        options.speed = speed;
        handle_ = detail::make<jd_executor, jd_executor_free>(jd_executor_new, detail::c_str(id),
                                                              &options);
    }

    // Takes ownership of a C handle.
    explicit Executor(jd_executor *handle) : handle_(handle, jd_executor_free) {}

    std::string id() const { return detail::call<const char *>(jd_executor_id, handle()); }

    // Its pending jobs plus its running ones.
    std::size_t load() const { return detail::call<std::size_t>(jd_executor_load, handle()); }

    // Its pending jobs, next first.
    std::vector<JobId> pending_jobs() const {
        return detail::jobs(jd_executor_pending_jobs, handle());
    }

    std::size_t capacity() const {
        return detail::call<std::size_t>(jd_executor_capacity, handle());
    }

    // Lowering it below the load evicts nothing.
    void set_capacity(std::size_t capacity) const {
        detail::check(jd_executor_set_capacity(handle(), capacity));
    }

    double speed() const { return detail::call<double>(jd_executor_speed, handle()); }

    void set_speed(double speed) const { detail::check(jd_executor_set_speed(handle(), speed)); }

    // Gives this executor a job. Throws QueueFullError if it has no room.
    void assign_job(JobId job_id) const { detail::check(jd_executor_assign_job(handle(), job_id)); }

    // Hands over the next job for good; nothing if none is pending.
    std::optional<JobId> execute_next_job() const {
        JobId job_id;
        bool found;
        detail::check(jd_executor_execute_next_job(handle(), &job_id, &found));
        return found ? std::optional(job_id) : std::nullopt;
    }

    // Lends the next job, waiting up to `timeout` for one. Throws UnknownExecutorError once the
    // executor is out, and ClosedError once its dispatcher is closed; both wake a wait.
    [[nodiscard]] std::optional<Lease> start_next_job(Seconds timeout = Seconds(0)) const {
        auto lease =
            detail::call<jd_lease *>(jd_executor_start_next_job, handle(), timeout.count());
        if (!lease) return std::nullopt;
        return Lease(lease);
    }

    // Gives a sign of life. Throws UnknownExecutorError once the executor is gone.
    void heartbeat() const { detail::check(jd_executor_heartbeat(handle())); }

    jd_executor *handle() const noexcept { return handle_.get(); }

private:
    std::shared_ptr<jd_executor> handle_;
};

}  // namespace jd

#endif
