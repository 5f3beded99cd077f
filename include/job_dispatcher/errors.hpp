// One exception for each status code.

#ifndef JOB_DISPATCHER_ERRORS_HPP
#define JOB_DISPATCHER_ERRORS_HPP

#include <stdexcept>
#include <string>

#include "../job_dispatcher.h"

namespace jd {

// The base of everything that the library throws. what() names the cause and the way out.
class DispatchError : public std::runtime_error {
public:
    DispatchError(jd_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}

    jd_status status() const noexcept { return status_; }

private:
    jd_status status_;
};

template <jd_status Status>
struct StatusError : DispatchError {
    explicit StatusError(const std::string &message) : DispatchError(Status, message) {}
};

using InvalidArgumentError = StatusError<JD_INVALID_ARGUMENT>;
using NoExecutorError = StatusError<JD_NO_EXECUTOR>;
using QueueFullError = StatusError<JD_QUEUE_FULL>;
using UnknownExecutorError = StatusError<JD_UNKNOWN_EXECUTOR>;
using DuplicateExecutorError = StatusError<JD_DUPLICATE_EXECUTOR>;
using StaleLeaseError = StatusError<JD_STALE_LEASE>;
using ClosedError = StatusError<JD_CLOSED>;
using JournalError = StatusError<JD_JOURNAL>;
using PanicError = StatusError<JD_PANIC>;
using CancelledError = StatusError<JD_CANCELLED>;
using JobTimeoutError = StatusError<JD_TIMED_OUT>;
using DependencyError = StatusError<JD_DEPENDENCY_FAILED>;

namespace detail {

[[noreturn]] inline void throw_error(jd_status status, const char *message) {
    switch (status) {
    case JD_INVALID_ARGUMENT: throw InvalidArgumentError(message);
    case JD_NO_EXECUTOR: throw NoExecutorError(message);
    case JD_QUEUE_FULL: throw QueueFullError(message);
    case JD_UNKNOWN_EXECUTOR: throw UnknownExecutorError(message);
    case JD_DUPLICATE_EXECUTOR: throw DuplicateExecutorError(message);
    case JD_STALE_LEASE: throw StaleLeaseError(message);
    case JD_CLOSED: throw ClosedError(message);
    case JD_JOURNAL: throw JournalError(message);
    case JD_PANIC: throw PanicError(message);
    case JD_CANCELLED: throw CancelledError(message);
    case JD_TIMED_OUT: throw JobTimeoutError(message);
    case JD_DEPENDENCY_FAILED: throw DependencyError(message);
    case JD_JOB_FAILED:  // A C++ job's own exception is thrown in its place.
    case JD_OK: break;
    }
    throw DispatchError(status, message);  // From a library that is newer than this header.
}

inline void check(jd_status status) {
    if (status != JD_OK) throw_error(status, jd_last_error());
}

}  // namespace detail
}  // namespace jd

#endif
