// A graph of work units, and following it once it is submitted.

#ifndef JOB_DISPATCHER_RUN_HPP
#define JOB_DISPATCHER_RUN_HPP

#include "context.hpp"

namespace jd {

// How to run a job, or each unit of a graph. jd_submit_options describes each field.
struct JobOptions {
    std::optional<Priority> priority{};
    std::int64_t retries = detail::defaults(jd_submit_options_init).retries;
};

// A graph of work units, for ThreadPool::submit_job.
template <class I, class V = I>
struct Job {
    // Serves every unit that has no worker of its own, in any role.
    Worker<I, V> worker;
    // What it starts with. Without a controller, the job's value is this work's.
    std::optional<Work<I, V>> work{};
    // The unit that receives every result, on a thread of its own. The job ends when it does.
    std::optional<WorkUnit<I, V>> controller{};
    // How long the job may take, from its submission.
    Seconds timeout{detail::defaults(jd_job_options_init).timeout};
    JobOptions options{};
};

enum class Status {
    pending = JD_WORK_PENDING,
    running = JD_WORK_RUNNING,
    completed = JD_WORK_COMPLETED,
    faulted = JD_WORK_FAULTED,
    aborted = JD_WORK_ABORTED,
};

// How far a job has come. jd_progress describes each field.
struct Progress {
    std::size_t total, completed, faulted, aborted;
    double fraction;
    std::optional<std::string> message;
};

// Where one unit stands. jd_unit_report describes each field.
struct UnitReport {
    std::string id;
    Role role;
    Status status;
    std::uint32_t attempt;
    double fraction;
    std::optional<std::string> message;
};

// A job that has been submitted. Copies are the same job, and destroying them leaves it to run.
template <class V>
class JobRun {
public:
    // Waits for the job to end, and gives its value or throws its exception.
    Value<V> result() const {
        return {detail::value_of(handle(), jd_run_result, jd_run_error), handle_};
    }

    // Waits for the job to end, and gives what result() would throw; null if it has a value.
    std::exception_ptr exception() const {
        return detail::exception_of(detail::call<const jd_error *>(jd_run_error, handle()));
    }

    // Waits up to `timeout`, and returns whether the job has ended.
    bool wait(Seconds timeout = forever) const {
        return detail::call<bool>(jd_run_wait, handle(), timeout.count());
    }

    // Ends the job, even one that is running, and returns whether this call did.
    bool cancel() const { return detail::call<bool>(jd_run_cancel, handle()); }

    Status status() const { return Status(detail::call<jd_work_status>(jd_run_status, handle())); }

    Progress progress() const {
        auto c = detail::make<jd_progress, jd_progress_free>(jd_run_progress, handle());
        return {c->total,   c->completed, c->faulted,
                c->aborted, c->fraction,  detail::optional_string(c->message)};
    }

    // Where each unit stands, in the order that they joined.
    std::vector<UnitReport> units() const {
        auto c = detail::make<jd_unit_list, jd_unit_list_free>(jd_run_units, handle());
        std::vector<UnitReport> reports;
        for (const auto *unit = c->units; unit != c->units + c->count; unit++) {
            reports.push_back({unit->id, Role(unit->role), Status(unit->status), unit->attempt,
                               unit->fraction, detail::optional_string(unit->message)});
        }
        return reports;
    }

    jd_run *handle() const noexcept { return handle_.get(); }

private:
    friend class ThreadPool;

    template <class I>
    JobRun(jd_pool *pool, Job<I, V> job) {
        auto c = detail::defaults(jd_job_options_init);
        c.priority = detail::c_priority(job.options.priority);
        c.retries = job.options.retries;
        c.timeout = job.timeout.count();
        auto work = job.work ? std::move(*job.work).into_handle() : nullptr;
        auto controller = job.controller ? std::move(*job.controller).into_handle() : nullptr;
        const jd_worker worker = job.worker ? run_unit<I> : nullptr;
        auto *data = new Worker<I, V>(std::move(job.worker));
        handle_ = detail::make<jd_run, jd_run_free>(jd_pool_submit_job, pool, worker, data,
                                                    detail::destroy<Worker<I, V>>, work.release(),
                                                    controller.release(), &c);
    }

    template <class I>
    static int run_unit(void *data, const jd_context *context, const void *input, std::size_t,
                        jd_outcome *outcome) noexcept {
        const auto &unit = *static_cast<const detail::Call<I, V> *>(input);
        const auto &worker = unit.worker ? unit.worker : *static_cast<Worker<I, V> *>(data);
        const Context<I, V> ctx(context);
        return detail::contain<V>(outcome, [&] { return worker(ctx, unit.input); });
    }

    std::shared_ptr<jd_run> handle_;
};

}  // namespace jd

#endif
