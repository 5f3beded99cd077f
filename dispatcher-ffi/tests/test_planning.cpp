// order, simulate and executors_needed, through the C++ wrapper and so through C.

#include <job_dispatcher.hpp>

#include "check.h"

using namespace std::chrono_literals;
using Times = std::vector<double>;
using Late = std::map<jd::Priority, std::uint64_t>;

static void order_follows_the_promises() {
    const std::vector<jd::Arrival> jobs{{30, 2, 1}, {10, 0, 2}, {11, 0, 2}, {12, 0}};
    CHECK(jd::order(jobs, {{1, 3}, {2, 2}}) == std::vector<jd::JobId>{10, 11, 12, 30});
    CHECK(jd::order(jobs) == std::vector<jd::JobId>{12, 10, 30, 11});
    CHECK(jd::order({}).empty());
    THROWS(jd::order(jobs, {{2, 2}}), jd::InvalidArgumentError, "job 30: priority 1");
    THROWS(jd::order(jobs, {{1, -3}}), jd::InvalidArgumentError, "0 or more minutes, not -3");
}

// One long job, and behind it three that each policy takes in another order.
static const jd::Workload day{{0, 1, 2, 3}, {4, 1, 1, 1}, {3, 3, 2, 1}};
static const jd::MaxWait promises{{1, 2s}, {2, 2s}, {3, 1min}};

static void each_policy_has_its_own_order() {
    const auto under = [](jd::Policy policy) { return jd::simulate(day, 1, {promises, policy}); };
    CHECK(under(jd::Policy::priority).start() == Times{0, 6, 5, 4});
    CHECK(under(jd::Policy::fifo).start() == Times{0, 4, 5, 6});
    CHECK(under(jd::Policy::fifo).late() == Late{{1, 1}, {2, 1}, {3, 0}});

    const jd::Simulation simulation = jd::simulate(day, 1, {promises});
    CHECK(simulation.start() == Times{0, 6, 4, 5} && simulation.wait() == Times{0, 5, 2, 2});
    CHECK(simulation.late() == Late{{1, 0}, {2, 0}, {3, 0}} && simulation.utilisation() == 1);
    CHECK(simulation.wait_percentile(50) == 2 && simulation.wait_percentile(50, 3) == 2.5);
    CHECK(jd::executors_needed(day, promises) == 1);
    CHECK(jd::executors_needed(day, {{1, 0s}, {2, 0s}, {3, 0s}}) == 2);
}

static void speeds_and_capacity_reach_the_core() {
    const jd::Workload jobs{{0, 0, 0}, {8, 2, 2}};
    CHECK(jd::simulate(jobs, {2}).start() == Times{0, 4, 5});
    CHECK(jd::simulate(jobs, Times{1, 4}).executor() == std::vector<std::uint32_t>{1, 0, 1});
    CHECK(jd::simulate(jobs, 2).start() == Times{0, 0, 2});
    CHECK(jd::simulate(jobs, 2, {{}, jd::Policy::fifo, jd::unlimited}).start() == Times{0, 0, 8});
    CHECK(jd::simulate({}, 1).start().empty());
}

static void bad_input_throws() {
    THROWS(jd::simulate({{0, 1}, {1}}, 1), jd::InvalidArgumentError, "equal length");
    THROWS(jd::simulate({{0, 1}, {1, 1}, {1}}, 1), jd::InvalidArgumentError, "equal length");
    THROWS(jd::simulate({{0, 1}, {1, -1}}, 1), jd::InvalidArgumentError, "row 1");
    THROWS(jd::simulate(day, Times{}), jd::InvalidArgumentError, "at least 1");
    THROWS(jd::simulate(day, 1, {{}, jd::Policy(7)}), jd::InvalidArgumentError, "not 7");
    THROWS(jd::simulate(day, 1).wait_percentile(101), jd::InvalidArgumentError, "0 to 100");
    THROWS(jd::executors_needed(day, {}), jd::InvalidArgumentError, "no classes");
}

int main() {
    order_follows_the_promises();
    each_policy_has_its_own_order();
    speeds_and_capacity_reach_the_core();
    bad_input_throws();
}
