// The C++ wrapper: every method, every exception, and threads.

#include <atomic>
#include <job_dispatcher.hpp>
#include <thread>

#include "check.h"

using namespace std::chrono_literals;
using namespace std::string_literals;
using Jobs = std::vector<jd::JobId>;

static jd::Options unlimited_backlog() {
    jd::Options options;
    options.max_backlog = jd::unlimited;
    return options;
}

static void an_executor_works_alone() {
    jd::Executor plain("plain"), sized("sized", 1, 2.5);
    CHECK(plain.id() == "plain" && plain.capacity() == jd::unlimited && plain.speed() == 1);
    CHECK(sized.capacity() == 1 && sized.speed() == 2.5);
    sized.assign_job(0);
    THROWS(sized.assign_job(2), jd::QueueFullError, "sized");
    sized.set_capacity(jd::unlimited);
    sized.set_speed(3);
    jd::Executor(sized).assign_job(2);
    CHECK(sized.speed() == 3 && sized.load() == 2 && sized.pending_jobs() == Jobs{0, 2});
    CHECK(sized.execute_next_job() == 0 && !plain.execute_next_job());
}

static void jobs_follow_executors_that_join_and_leave() {
    jd::JobDispatcher dispatcher;
    THROWS(dispatcher.dispatch(1), jd::NoExecutorError, "job 1");
    dispatcher.add_executor(jd::Executor("a"));
    CHECK(dispatcher.dispatch(1) == "a");
    dispatcher.dispatch_many({2, 3, 4, 4});
    CHECK(dispatcher.cancel(1) == 1);

    const std::string long_id(300, 'b');
    dispatcher.add_executor(jd::Executor(long_id));
    CHECK(dispatcher.rebalance() == 2);
    CHECK(dispatcher.get_state() == jd::State{{"a", {2, 3}}, {long_id, {4, 4}}});
    dispatcher.remove_executor("a");
    CHECK(dispatcher.dispatch(5) == long_id);
    CHECK(dispatcher.get_executor(long_id).pending_jobs() == Jobs{4, 4, 2, 3, 5});
    THROWS(dispatcher.get_executor("a"), jd::UnknownExecutorError, "\"a\"");
    THROWS(dispatcher.add_executor(jd::Executor(long_id)), jd::DuplicateExecutorError, "bbb");
}

static void the_tie_break_reaches_the_core() {
    for (auto tie_break : {jd::TieBreak::rotation, jd::TieBreak::least_recent}) {
        jd::Options options;
        options.tie_break = tie_break;
        jd::Executor a("a"), b("b"), c("c");
        a.assign_job(0);
        jd::JobDispatcher dispatcher({a, b, c}, options);
        CHECK(dispatcher.dispatch(1) == "b");
        a.execute_next_job();
        CHECK(dispatcher.dispatch(2) == (tie_break == jd::TieBreak::rotation ? "c" : "a"));
    }
}

static void promises_order_the_backlog_and_count_late_starts() {
    jd::ManualClock clock;
    jd::Options options = unlimited_backlog();
    options.max_wait = {{1, 500ms}, {2, 1min}};
    options.clock = clock;
    jd::JobDispatcher dispatcher({}, options);
    CHECK(!dispatcher.dispatch(1) && !dispatcher.dispatch(2, 1));
    dispatcher.dispatch_many({3}, 1);
    CHECK(dispatcher.get_backlog() == Jobs{2, 3, 1});
    THROWS(dispatcher.dispatch(4, 9), jd::InvalidArgumentError, "priority 9");

    clock.advance(750ms);
    CHECK(clock.now() == 750ms);
    jd::Executor worker("worker", 1);
    dispatcher.add_executor(worker);
    while (worker.execute_next_job()) {
    }
    CHECK(dispatcher.stats().late == std::map<jd::Priority, std::uint64_t>{{1, 2}, {2, 0}});
}

static void an_exception_fails_the_lease() {
    jd::Options options;
    options.max_attempts = 2;
    jd::Executor worker("worker");
    jd::JobDispatcher dispatcher({worker}, options);
    dispatcher.dispatch(7);
    THROWS(auto lease = worker.start_next_job();
           throw std::range_error("oops"), std::range_error, "oops");

    auto lease = worker.start_next_job();
    CHECK(lease->job_id() == 7 && lease->attempt() == 2);
    lease->fail();
    THROWS(lease->complete(), jd::StaleLeaseError, "job 7");
    CHECK(!worker.start_next_job(1ms));
    CHECK(dispatcher.get_dead_jobs() == Jobs{7} && dispatcher.get_dead_jobs(true) == Jobs{7});
    CHECK(dispatcher.get_dead_jobs().empty());
}

static void silent_executors_are_reaped() {
    jd::Options options;
    options.heartbeat_timeout = 10s;
    options.clock.emplace();
    jd::Executor alive("alive"), silent("silent");
    jd::JobDispatcher dispatcher({alive, silent}, options);
    options.clock->advance(11s);
    alive.heartbeat();
    CHECK(dispatcher.reap() == std::vector{"silent"s});
    THROWS(silent.heartbeat(), jd::UnknownExecutorError, "silent");
    dispatcher.fail_executor("alive");
    CHECK(dispatcher.get_state().empty());
}

// Every count differs, so that two swapped fields would show.
static void stats_name_each_count() {
    jd::Options options = unlimited_backlog();
    options.max_attempts = 1;
    jd::Executor leaving("leaving"), a("a", 4), b("b", 1);
    jd::JobDispatcher dispatcher({leaving}, options);
    dispatcher.dispatch_many(Jobs(8, -1));
    dispatcher.cancel(-1);
    dispatcher.dispatch_many(Jobs(35, 1));
    for (int i = 0; i < 10; i++) leaving.start_next_job()->fail();
    dispatcher.get_dead_jobs(true);
    for (int i = 0; i < 4; i++) leaving.start_next_job()->fail();
    for (int i = 0; i < 7; i++) leaving.start_next_job()->complete();
    std::optional<jd::Lease> leases[] = {leaving.start_next_job(), leaving.start_next_job(),
                                         leaving.start_next_job()};
    dispatcher.add_executor(a);
    dispatcher.add_executor(b);
    dispatcher.remove_executor("leaving");

    const jd::Stats s = dispatcher.stats();
    CHECK(s.draining == 1 && s.executors == 2 && s.running == 3 && s.dead == 4 && s.pending == 5);
    CHECK(s.backlog == 6 && s.completed == 7 && s.cancelled == 8 && s.failures == 14);
    CHECK(s.accepted == 43 && s.late.empty());
}

static void a_journal_has_one_owner_and_outlives_it() {
    jd::Options options = unlimited_backlog();
    CHECK(options.sync);
    options.journal = "jobs é";
    jd::Executor worker("worker", 1);
    std::optional<jd::Lease> running;
    {
        jd::JobDispatcher first({worker}, options);
        first.dispatch_many({1, 2, 3});
        worker.start_next_job()->complete();
        running = worker.start_next_job();
        THROWS(jd::JobDispatcher({}, options), jd::JournalError, "jobs é");
    }
    THROWS(running->complete(), jd::ClosedError, "closed");
    options.sync = false;
    CHECK(jd::JobDispatcher({}, options).get_backlog() == Jobs{2, 3});

    options.journal = "jobs\0"s;
    THROWS(jd::JobDispatcher({}, options), jd::InvalidArgumentError, "NUL");
    options.journal = "";
    THROWS(jd::JobDispatcher({}, options), jd::DispatchError, "journal");
}

static void misuse_throws() {
    jd::Executor a("a");
    jd::JobDispatcher dispatcher({a});
    THROWS(jd::Executor("a\0b"s), jd::InvalidArgumentError, "NUL");
    THROWS(dispatcher.remove_executor("a\0b"s), jd::InvalidArgumentError, "NUL");
    THROWS(jd::Executor("\xff"), jd::DispatchError, "UTF-8");
    THROWS(jd::detail::check(jd_debug_panic(dispatcher.handle())), jd::PanicError, "on purpose");

    jd::JobDispatcher moved = std::move(dispatcher);
    THROWS(dispatcher.dispatch(1), jd::InvalidArgumentError, "NULL");
    CHECK(moved.dispatch(1) == "a");
}

static void threads_run_each_job_once_while_executors_come_and_go() {
    constexpr int total = 4000;
    std::vector<std::atomic<int>> runs(total);
    jd::JobDispatcher dispatcher({}, unlimited_backlog());
    std::vector<std::thread> workers;
    for (const char *id : {"worker 1", "worker 2"}) {
        jd::Executor executor(id, 1);
        dispatcher.add_executor(executor);
        workers.emplace_back([&runs, executor] {
            const auto work = [&] {
                while (auto lease = executor.start_next_job(jd::forever)) {
                    runs[static_cast<std::size_t>(lease->job_id())]++;
                    lease->complete();
                }
            };
            THROWS(work(), jd::ClosedError, "closed");
        });
    }
    std::atomic<bool> dispatching{true};
    std::thread visitor([&] {
        while (dispatching) {
            dispatcher.add_executor(jd::Executor("worker that leaves"));
            dispatcher.remove_executor("worker that leaves");
        }
    });
    for (int job = 0; job < total; job++) {
        CHECK(dispatcher.dispatch(job).value_or("worker").find("worker") == 0);
    }
    dispatching = false;
    visitor.join();
    while (dispatcher.stats().completed < total) std::this_thread::yield();

    CHECK(!dispatcher.is_closed());
    dispatcher.close();
    CHECK(dispatcher.is_closed());
    for (auto &worker : workers) worker.join();
    for (auto &count : runs) CHECK(count == 1);
}

int main() {
    an_executor_works_alone();
    jobs_follow_executors_that_join_and_leave();
    the_tie_break_reaches_the_core();
    promises_order_the_backlog_and_count_late_starts();
    an_exception_fails_the_lease();
    silent_executors_are_reaped();
    stats_name_each_count();
    a_journal_has_one_owner_and_outlives_it();
    misuse_throws();
    threads_run_each_job_once_while_executors_come_and_go();
}
