// Pools and workflows from C++: typed values, exceptions and lifetimes.

#include <future>
#include <job_dispatcher.hpp>
#include <thread>

#include "check.h"

using namespace std::chrono_literals;
using namespace std::string_literals;

struct alignas(64) Wide {
    int value;
};

struct Custom {
    int code;
};

static void results_are_typed() {
    jd::ThreadPool pool;
    auto text = pool.submit([] { return std::string(100, 'x'); });
    CHECK(text.wait() && text.is_done() && !text.exception() && text.job_id() == 0);
    CHECK(text.result().size() == 100 && &text.result() == &text.result());
    CHECK(std::move(text).result().size() == 100);
    THROWS(text.result(), jd::InvalidArgumentError, "future");

    auto pass = [owned = std::make_unique<int>(4)]() mutable { return std::move(owned); };
    CHECK(*pool.submit(std::move(pass)).result() == 4);
    auto wide = pool.submit([] { return Wide{6}; });
    CHECK(wide.result().value == 6 && reinterpret_cast<std::uintptr_t>(&wide.result()) % 64 == 0);
    CHECK(pool.submit(jd::current_executor).result()->find("worker-") == 0);
    CHECK(!jd::current_executor());

    auto token = std::make_shared<int>();
    pool.submit([token] { *token = 1; }).result();
    CHECK(*token == 1 && token.use_count() == 1);
}

static void exceptions_reach_the_future() {
    jd::ThreadPool pool(1);
    auto failed = pool.submit([]() -> int { throw std::out_of_range("too far"); });
    THROWS(failed.result(), std::out_of_range, "too far");
    THROWS(std::rethrow_exception(failed.exception()), std::out_of_range, "too far");

    auto count = [attempt = 0]() mutable {
        return ++attempt < 3 ? throw Custom{attempt} : attempt;
    };
    CHECK(pool.submit(count, {std::nullopt, 2}).result() == 3);
    int code = 0;
    try {
        pool.submit(count, {std::nullopt, 1}).result();
    } catch (const Custom &thrown) {
        code = thrown.code;
    }
    CHECK(code == 2);
    THROWS(pool.submit(count, {0, -1}), jd::InvalidArgumentError, "retries");
    const jd::PoolStats stats = pool.stats();
    CHECK(stats.accepted == 3 && stats.completed == 1 && stats.failed == 2 && stats.retries == 3);

    jd::PoolOptions options;
    options.initializer = [](const std::string &id) {
        throw std::runtime_error("no GPU for " + id);
    };
    THROWS(jd::ThreadPool(options).submit([] {}).result(), jd::NoExecutorError,
           "no GPU for worker");
}

static void jobs_wait_in_order_and_are_cancelled() {
    jd::PoolOptions options;
    options.workers = 0;
    options.max_backlog = 3;
    options.max_wait = {{1, 1h}, {2, 2h}};
    jd::ThreadPool pool(options);
    std::string order;
    auto token = std::make_shared<int>();
    auto dropped = pool.submit([token] {});
    auto last = pool.submit([&] { order += "batch"; });
    pool.submit([&] { order += "urgent "; }, {1});
    THROWS(pool.submit([token] {}), jd::QueueFullError, "max_backlog");
    CHECK(dropped.cancel() && token.use_count() == 1 && !last.wait(1ms) && !last.is_running());
    THROWS(dropped.result(), jd::CancelledError, "cancelled");

    CHECK(pool.add_executor("gpu", 2) == "gpu");
    last.result();
    CHECK(order == "urgent batch" && pool.stats().late.size() == 2);
    auto state = pool.submit([&] { return pool.get_state(); });
    CHECK(state.result() == jd::PoolState{{"gpu", state.job_id()}});
    pool.remove_executor("gpu");
    auto stranded = pool.submit([] {});
    pool.shutdown();
    THROWS(stranded.result(), jd::NoExecutorError, "no executor");
    THROWS(pool.add_executor(), jd::ClosedError, "shutdown");
}

static void a_job_holds_the_last_reference_to_its_pool() {
    auto pool = std::make_shared<jd::ThreadPool>(2);
    std::promise<void> released;
    auto future = pool->submit([pool, &released] {
        released.get_future().wait();
        return pool->submit([] { return 5; });
    });
    pool.reset();
    released.set_value();
    CHECK(future.result().result() == 5);
}

using Unit = jd::WorkUnit<int, std::string>;
using Work = jd::Work<int, std::string>;
using Job = jd::Job<int, std::string>;
using Context = jd::Context<int, std::string>;

static std::string spell(const Context &ctx, int n) {
    if (n < 0) throw std::domain_error("negative in " + ctx.unit_id());
    std::string text = (ctx.role() == jd::Role::reduction ? "r" : "") + std::to_string(n) + "(";
    for (const std::string &received : ctx.dependency_values()) text += received;
    return text + ")";
}

static void work_has_typed_values() {
    jd::ThreadPool pool(2);
    std::vector<Unit> units{Unit(2), Unit(3).depends_on({"a"})};
    auto inner = Work::reduce({Unit(1).id("a"), Work::parallel(units)}, Unit(4));
    auto run = pool.submit_job(Job{spell, Work::sequence({std::move(inner), Unit(5)})});
    CHECK(run.result().get() == "5(r4(1()2()3(1())))" && !run.exception());
    CHECK(run.status() == jd::Status::completed && run.progress().completed == 5);
    CHECK(run.units().at(0).id == "a" && run.units().at(0).attempt == 1);
    THROWS(pool.submit_job(Job{spell, std::move(inner)}), jd::InvalidArgumentError, "moved");
    THROWS(pool.submit_job(Job{nullptr, Unit(1)}), jd::InvalidArgumentError, "worker");
    THROWS(Work(Unit(1).id("a\0b"s)), jd::InvalidArgumentError, "NUL");

    auto list = pool.submit_job(Job{spell, Work::parallel({Unit(1), Work::sequence({})})}).result();
    CHECK(list.is_list() && list.size() == 2 && list[0].get() == "1()" && list[1].is_nothing());
    CHECK(list.leaves().size() == 1 && list[0].leaves() == std::vector{"1()"s});
    THROWS(list.get(), jd::InvalidArgumentError, "list");
    THROWS(list[2], jd::InvalidArgumentError, "no item 2");
    THROWS(pool.submit_job(Job{spell, Unit(-1)}).result(), std::domain_error, "negative in #0");
    CHECK(jd::Weight<std::vector<std::string>>::of({std::string(5000, 'x')}) > 5000);
}

static void exceptions_reach_the_controller() {
    auto talk = [](const Context &ctx, int n) {
        ctx.send("attempt " + std::to_string(ctx.attempt()));
        return spell(ctx, n);
    };
    auto control = [&](const Context &ctx, int) -> std::string {
        ctx.schedule_work(Work::sequence({Unit(-1).id("bad").worker(talk), Unit(1)}));
        for (std::uint32_t attempt : {1u, 2u}) {
            auto said = ctx.next_event();
            CHECK(said->is_message() && said->attempt() == attempt && !said->error());
            CHECK(said->id() == "bad" && said->value() == "attempt " + std::to_string(attempt));
        }
        auto failed = ctx.next_result();
        THROWS(ctx.next_result()->value(), jd::DependencyError, "bad");
        CHECK(!ctx.next_result());
        return failed->value();
    };
    Job job{spell};
    job.controller = Unit().worker(control);
    job.options.retries = 1;
    THROWS(jd::ThreadPool(1).submit_job(std::move(job)).result(), std::domain_error, "in bad");
}

static void a_job_is_cancelled_or_times_out() {
    std::promise<void> started;
    jd::ThreadPool pool(1);
    auto linger = [&](const jd::Context<int> &ctx, int) {
        ctx.report_progress(0.5, "half");
        started.set_value();
        while (!ctx.is_cancelled()) std::this_thread::yield();
        return 0;
    };
    auto run = pool.submit_job(jd::Job<int>{linger, jd::WorkUnit<int>()});
    started.get_future().wait();
    CHECK(run.progress().message == "half" && !run.wait(0s));

    jd::Job<int> behind{linger, jd::WorkUnit<int>()};
    behind.timeout = 10ms;
    THROWS(pool.submit_job(std::move(behind)).result(), jd::JobTimeoutError, "10ms");
    CHECK(run.cancel() && run.status() == jd::Status::aborted);
    THROWS(run.result(), jd::CancelledError, "cancelled");
}

int main() {
    a_job_holds_the_last_reference_to_its_pool();
    results_are_typed();
    exceptions_reach_the_future();
    jobs_wait_in_order_and_are_cancelled();
    work_has_typed_values();
    exceptions_reach_the_controller();
    a_job_is_cancelled_or_times_out();
}
