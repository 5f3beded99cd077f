// The thread pool, and the way to its jobs' values.

#ifndef JOB_DISPATCHER_POOL_HPP
#define JOB_DISPATCHER_POOL_HPP

#include "run.hpp"

namespace jd {

// How to make a pool. jd_pool_options describes each field and its default.
struct PoolOptions {
    std::size_t workers = detail::defaults(jd_pool_options_init).workers;
    std::size_t max_backlog = detail::defaults(jd_pool_options_init).max_backlog;
    MaxWait max_wait{};
    std::function<void(const std::string &executor_id)> initializer{};
};

// Counts at one instant. jd_pool_counts describes each field.
struct PoolStats {
    std::size_t executors, ready, draining, waiting, running;
    std::uint64_t accepted, completed, failed, cancelled, retries;
    std::map<Priority, std::uint64_t> late;
};

// Each executor's ID, in the order added, with the number of the job that it is running.
using PoolState = std::vector<std::pair<std::string, std::optional<std::uint64_t>>>;

// The way to a job's value. Destroying it leaves the job to run.
template <class T>
class Future {
public:
    // Waits for the job to end, and gives its value or throws its exception.
    decltype(auto) result() const & {
        const jd_value value = detail::value_of(handle(), jd_future_result, jd_future_error);
        if constexpr (!std::is_void_v<T>) return *static_cast<const T *>(value.bytes);
    }

    // The same, but the value is moved out, and the future is left empty.
    T result() && {
        const Future spent = std::move(*this);
        if constexpr (std::is_void_v<T>) {
            spent.result();
        } else {
            return std::move(const_cast<T &>(spent.result()));
        }
    }

    // Waits for the job to end, and gives what result() would throw; null if it has a value.
    std::exception_ptr exception() const {
        return detail::exception_of(detail::call<const jd_error *>(jd_future_error, handle()));
    }

    // Waits up to `timeout`, and returns whether the job has ended.
    bool wait(Seconds timeout = forever) const {
        return detail::call<bool>(jd_future_wait, handle(), timeout.count());
    }

    bool is_done() const { return wait(Seconds(0)); }

    bool is_running() const { return detail::call<bool>(jd_future_is_running, handle()); }

    // Cancels the job unless it has started, and returns whether this call did.
    bool cancel() const { return detail::call<bool>(jd_future_cancel, handle()); }

    std::uint64_t job_id() const { return detail::call<std::uint64_t>(jd_future_job_id, handle()); }

    jd_future *handle() const noexcept { return handle_.get(); }

private:
    friend class ThreadPool;
    explicit Future(jd_future *owned) : handle_(owned) {}

    detail::Owned<jd_future, jd_future_free> handle_;
};

// Runs functions on threads, most urgent first. Destroying it waits for the jobs that it accepted,
// except on one of its own threads.
class ThreadPool {
public:
    ThreadPool() : ThreadPool(PoolOptions()) {}

    explicit ThreadPool(std::size_t workers) : ThreadPool(PoolOptions{workers}) {}

    explicit ThreadPool(const PoolOptions &options) {
        using Initializer = decltype(options.initializer);
        const auto promises = detail::c_promises(options.max_wait);
        auto c = detail::defaults(jd_pool_options_init);
        c.workers = options.workers;
        c.max_backlog = options.max_backlog;
        c.max_wait = detail::data_or_null(promises);
        c.max_wait_count = promises.size();
        if (options.initializer) {
            c.initializer = [](void *data, const char *id, jd_outcome *outcome) noexcept {
                auto &initializer = *static_cast<Initializer *>(data);
                return detail::contain<void>(outcome, [&] { initializer(id); });
            };
            c.initializer_data = new Initializer(options.initializer);
            c.initializer_destructor = detail::destroy<Initializer>;
        }
        handle_.reset(detail::call<jd_pool *>(jd_pool_new, &c));
    }

    // Accepts a job, and never waits for room. Its copy of `function` is destroyed before it ends.
    template <class Function>
    auto submit(Function function, const JobOptions &options = {}) const {
        using T = std::decay_t<std::invoke_result_t<Function &>>;
        const jd_function run = [](void *data, jd_outcome *outcome) noexcept {
            auto &job = *static_cast<Function *>(data);
            return detail::contain<T>(outcome, [&]() -> decltype(auto) { return job(); });
        };
        auto c = detail::defaults(jd_submit_options_init);
        c.priority = detail::c_priority(options.priority);
        c.retries = options.retries;
        return Future<T>(detail::call<jd_future *>(jd_pool_submit, handle(), run,
                                                   new Function(std::move(function)),
                                                   detail::destroy<Function>, &c));
    }

    // Starts a graph of units. A cycle, or an unknown or repeated ID, throws, and none of it runs.
    template <class I, class V>
    JobRun<V> submit_job(Job<I, V> job) const {
        return JobRun<V>(handle(), std::move(job));
    }

    // Adds an executor, and returns its ID, which is made up if none is given.
    std::string add_executor(const std::optional<std::string> &id = {}, double speed = 1) const {
        const char *name = id ? detail::c_str(*id) : nullptr;
        return detail::make<jd_id_list, jd_id_list_free>(jd_pool_add_executor, handle(), name,
                                                         speed)
            ->ids[0];
    }

    // Removes an executor. Its running job finishes, and it starts no other.
    void remove_executor(const std::string &id) const {
        detail::check(jd_pool_remove_executor(handle(), detail::c_str(id)));
    }

    PoolState get_state() const {
        auto c = detail::make<jd_pool_state, jd_pool_state_free>(jd_pool_get_state, handle());
        PoolState state;
        for (const auto *e = c->executors; e != c->executors + c->count; e++) {
            state.emplace_back(e->id, e->is_running ? std::optional(e->job_id) : std::nullopt);
        }
        return state;
    }

    PoolStats stats() const {
        auto c = detail::make<jd_pool_counts, jd_pool_counts_free>(jd_pool_stats, handle());
        return {c->executors,
                c->ready,
                c->draining,
                c->waiting,
                c->running,
                c->accepted,
                c->completed,
                c->failed,
                c->cancelled,
                c->retries,
                detail::late_by_class(c->late, c->late_count)};
    }

    // Takes no more jobs or executors. Waiting jobs still run, unless `cancel_waiting`.
    void shutdown(bool wait = true, bool cancel_waiting = false) const {
        detail::check(jd_pool_shutdown(handle(), wait, cancel_waiting));
    }

    jd_pool *handle() const noexcept { return handle_.get(); }

private:
    detail::Owned<jd_pool, jd_pool_free> handle_;
};

// The executor that runs the calling job or initializer; nothing on any other thread.
inline std::optional<std::string> current_executor() {
    return detail::optional_string(detail::call<const char *>(jd_current_executor));
}

}  // namespace jd

#endif
