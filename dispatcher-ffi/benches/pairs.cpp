// The benchmark's loop in C++; see languages.rs.

#include <job_dispatcher.hpp>

static std::vector<jd::Executor> executors;
static std::optional<jd::JobDispatcher> dispatcher;

extern "C" void set_up(std::size_t count, std::size_t jobs) {
    executors.clear();
    dispatcher.reset();
    for (std::size_t i = 0; i < count; i++) executors.emplace_back("worker-" + std::to_string(i));
    dispatcher.emplace(executors);
    while (jobs--) dispatcher->dispatch(0);
}

extern "C" std::int64_t run_pairs(const std::uint32_t *picks, std::size_t count) {
    std::int64_t checksum = 0;
    for (std::size_t i = 0; i < count; i++) {
        checksum += executors[picks[i]].execute_next_job().value_or(0);
        checksum += (*dispatcher->dispatch(static_cast<jd::JobId>(i)))[7];
    }
    return checksum;
}
