// job-dispatcher for C++17: a header-only wrapper of job_dispatcher.h, in namespace jd.
//
// Objects free themselves, in any order. A refused call throws a jd::DispatchError, and leaves the
// state as it was. Any thread may call any method, on the same objects as other threads.

#ifndef JOB_DISPATCHER_HPP
#define JOB_DISPATCHER_HPP

#include "job_dispatcher/dispatcher.hpp"
#include "job_dispatcher/errors.hpp"
#include "job_dispatcher/executor.hpp"
#include "job_dispatcher/planning.hpp"
#include "job_dispatcher/pool.hpp"

#endif
