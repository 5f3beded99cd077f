// Questions asked ahead of time, and answered by the real scheduling code in virtual time.

#ifndef JOB_DISPATCHER_PLANNING_HPP
#define JOB_DISPATCHER_PLANNING_HPP

#include <initializer_list>

#include "values.hpp"

namespace jd {

// A job for order: its ID, the first minute at which it can start, and its class.
struct Arrival {
    JobId id;
    std::int64_t arrive;
    std::optional<Priority> priority{};
};

// The order in which one worker runs jobs of one minute each, never idle while a job waits.
// `max_wait` is in minutes. Whenever some order keeps every promise, this one does.
inline std::vector<JobId> order(const std::vector<Arrival> &jobs,
                                const std::map<Priority, std::int64_t> &max_wait = {}) {
    std::vector<jd_arrival> arrivals;
    arrivals.reserve(jobs.size());
    for (const Arrival &job : jobs) {
        arrivals.push_back({job.id, job.arrive, detail::c_priority(job.priority)});
    }
    std::vector<jd_order_promise> promises;
    for (const auto &[priority, minutes] : max_wait) promises.push_back({priority, minutes});
    return detail::jobs(jd_order, arrivals.data(), arrivals.size(), detail::data_or_null(promises),
                        promises.size());
}

// Columns with a row for each job, in any order. Times are in seconds. An empty `priority` puts all
// jobs in the default class.
struct Workload {
    std::vector<double> arrive{}, duration{};
    std::vector<Priority> priority{};
};

enum class Policy : std::uint32_t {
    deadline = JD_POLICY_DEADLINE,
    priority = JD_POLICY_PRIORITY,
    fifo = JD_POLICY_FIFO,
};

// jd_simulation_options describes each field and its default.
struct SimulationOptions {
    MaxWait max_wait{};
    Policy policy = Policy(detail::defaults(jd_simulation_options_init).policy);
    std::size_t capacity = detail::defaults(jd_simulation_options_init).capacity;
};

// What became of a workload. The columns are in the order of its rows, and copied at each call.
class Simulation {
public:
    // Takes ownership of a C result.
    explicit Simulation(jd_simulation *handle) : c_(handle, jd_simulation_free) {}

    // Copied, never moved from, so that there is no empty state.
    Simulation(const Simulation &) = default;
    Simulation &operator=(const Simulation &) = default;

    std::vector<double> start() const { return column(c_->start); }
    std::vector<double> wait() const { return column(c_->wait); }
    std::vector<std::uint32_t> executor() const { return column(c_->executor); }

    // The late starts of each class, zeros too.
    std::map<Priority, std::uint64_t> late() const {
        return detail::late_by_class(c_->late, c_->late_count);
    }

    // The share of the executors' time spent on jobs, from the first arrival to the last finish.
    double utilisation() const { return c_->utilisation; }

    // A percentile (0 to 100) of the waits of one class, or of all jobs.
    double wait_percentile(double percent, std::optional<Priority> priority = {}) const {
        return detail::call<double>(jd_simulation_wait_percentile, handle(), percent,
                                    detail::c_priority(priority));
    }

    const jd_simulation *handle() const noexcept { return c_.get(); }

private:
    template <class T>
    std::vector<T> column(const T *values) const {
        return std::vector<T>(values, values + c_->count);
    }

    std::shared_ptr<jd_simulation> c_;
};

namespace detail {

// C has one count for all columns, so unequal ones must stop here.
inline jd_workload c_workload(const Workload &workload) {
    const std::size_t rows = workload.arrive.size(), classes = workload.priority.size();
    if (workload.duration.size() != rows || (classes != 0 && classes != rows)) {
        throw InvalidArgumentError("the columns must be of equal length, but arrive has " +
                                   std::to_string(rows) + " rows, duration " +
                                   std::to_string(workload.duration.size()) + " and priority " +
                                   std::to_string(classes));
    }
    return {workload.arrive.data(), workload.duration.data(), data_or_null(workload.priority),
            rows};
}

inline Simulation simulate(const Workload &workload, std::size_t executors, const double *speeds,
                           const SimulationOptions &options) {
    const jd_workload columns = c_workload(workload);
    const auto promises = c_promises(options.max_wait);
    auto c = defaults(jd_simulation_options_init);
    c.policy = static_cast<std::uint32_t>(options.policy);
    c.capacity = options.capacity;
    c.speeds = speeds;
    c.max_wait = data_or_null(promises);
    c.max_wait_count = promises.size();
    return Simulation(call<jd_simulation *>(jd_simulate, &columns, executors, &c));
}

}  // namespace detail

// Runs a workload on a number of executors of speed 1.
inline Simulation simulate(const Workload &workload, std::size_t executors,
                           const SimulationOptions &options = {}) {
    return detail::simulate(workload, executors, nullptr, options);
}

// Runs a workload on one executor for each speed.
inline Simulation simulate(const Workload &workload, const std::vector<double> &speeds,
                           const SimulationOptions &options = {}) {
    return detail::simulate(workload, speeds.size(), speeds.data(), options);
}

// Without this, a list of one speed, such as {2}, would be taken for a count.
inline Simulation simulate(const Workload &workload, std::initializer_list<double> speeds,
                           const SimulationOptions &options = {}) {
    return detail::simulate(workload, speeds.size(), speeds.begin(), options);
}

// A count of executors with which no job is late, while some job is with one fewer; at least 1.
inline std::size_t executors_needed(const Workload &workload, const MaxWait &max_wait) {
    const jd_workload columns = detail::c_workload(workload);
    const auto promises = detail::c_promises(max_wait);
    return detail::call<std::size_t>(jd_executors_needed, &columns, promises.data(),
                                     promises.size());
}

}  // namespace jd

#endif
