// The wrapper's value types, and their conversions to and from C.

#ifndef JOB_DISPATCHER_VALUES_HPP
#define JOB_DISPATCHER_VALUES_HPP

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "errors.hpp"

namespace jd {

// Names a job. Any value will do, and it may repeat.
using JobId = std::int64_t;

// A job's class. A lower number is more important.
using Priority = std::int32_t;

// Every std::chrono duration converts to this.
using Seconds = std::chrono::duration<double>;

// The longest wait promised to each class.
using MaxWait = std::map<Priority, Seconds>;

// As a capacity or max_backlog: no limit.
inline constexpr std::size_t unlimited = JD_UNLIMITED;

// As a timeout: no limit.
inline constexpr Seconds forever{JD_FOREVER};

namespace detail {

template <auto Free>
struct Deleter {
    template <class T>
    void operator()(T *handle) const noexcept {
        Free(handle);
    }
};

template <class T, auto Free>
using Owned = std::unique_ptr<T, Deleter<Free>>;

// Calls a C function whose last parameter is an output of type T, and returns that.
template <class T, class Function, class... Arguments>
T call(Function function, Arguments... arguments) {
    T out{};
    check(function(arguments..., &out));
    return out;
}

// As call, for an output that must be freed.
template <class T, auto Free, class Function, class... Arguments>
Owned<T, Free> make(Function function, Arguments... arguments) {
    return Owned<T, Free>(call<T *>(function, arguments...));
}

// As call, for an output that is a list of jobs.
template <class Function, class... Arguments>
std::vector<JobId> jobs(Function function, Arguments... arguments) {
    auto list = make<jd_job_list, jd_job_list_free>(function, arguments...);
    return std::vector<JobId>(list->job_ids, list->job_ids + list->count);
}

template <class Options>
Options defaults(jd_status (*init)(Options *, std::size_t)) {
    Options options;
    check(init(&options, sizeof options));
    return options;
}

// C would stop at a NUL, and so name something else.
inline const char *c_str(const std::string &text, const char *what = "an executor ID") {
    if (text.find('\0') == std::string::npos) return text.c_str();
    throw InvalidArgumentError(std::string(what) + " must not contain NUL, as does the one that " +
                               "starts with \"" + text.c_str() + "\"");
}

inline std::optional<std::string> optional_string(const char *text) {
    return text ? std::optional<std::string>(text) : std::nullopt;
}

template <class T>
const T *data_or_null(const std::vector<T> &items) {
    return items.empty() ? nullptr : items.data();
}

inline std::int64_t c_priority(std::optional<Priority> priority) {
    return priority ? *priority : JD_DEFAULT_PRIORITY;
}

inline std::vector<jd_promise> c_promises(const MaxWait &max_wait) {
    std::vector<jd_promise> promises;
    for (const auto &[priority, wait] : max_wait) promises.push_back({priority, wait.count()});
    return promises;
}

inline std::map<Priority, std::uint64_t> late_by_class(const jd_late *late, std::size_t count) {
    std::map<Priority, std::uint64_t> classes;
    for (std::size_t i = 0; i < count; i++) classes[late[i].priority] = late[i].count;
    return classes;
}

}  // namespace detail
}  // namespace jd

#endif
