// The pool benchmark's loops in C++; see pools.rs.

#include <job_dispatcher.hpp>

static jd::Future<std::uint64_t> submit(std::uint64_t n) {
    static jd::ThreadPool pool(2);
    return pool.submit([n] { return n + 1; });
}

extern "C" std::uint64_t burst(std::uint64_t count) {
    std::vector<jd::Future<std::uint64_t>> futures;
    futures.reserve(count);
    std::uint64_t sum = 0;
    for (std::uint64_t n = 0; n < count; n++) futures.push_back(submit(n));
    for (auto &future : futures) sum += std::move(future).result();
    return sum;
}

extern "C" std::uint64_t round_trips(std::uint64_t count) {
    std::uint64_t sum = 0;
    for (std::uint64_t n = 0; n < count; n++) sum += submit(n).result();
    return sum;
}
