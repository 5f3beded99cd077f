// A service that loses no job: worker threads, leases and a journal.
//
//     seq 2000000 2000050 | ./service FOLDER    # Kill it at any time, even with SIGKILL.
//     ./service FOLDER < /dev/null              # It carries on.
//
// Each line of input is a job: count the primes below that number, into FOLDER/NUMBER.txt.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <job_dispatcher.hpp>
#include <mutex>
#include <thread>

namespace fs = std::filesystem;
using namespace std::chrono_literals;

static void say(const std::string &event, jd::JobId job, const std::string &detail = "") {
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    std::cout << event << ' ' << job << detail << std::endl;
}

// A job that was running when the process died runs again, so running twice must do no harm.
static void run_job(jd::JobId limit, const fs::path &folder) {
    if (limit < 0 || limit > 1'000'000'000) throw std::out_of_range("not from 0 to a billion");
    std::vector<bool> composite(static_cast<std::size_t>(limit));
    std::size_t primes = 0;
    for (std::size_t n = 2; n < composite.size(); n++) {
        if (composite[n]) continue;
        primes++;
        for (std::size_t multiple = 2 * n; multiple < composite.size(); multiple += n) {
            composite[multiple] = true;
        }
    }
    std::ofstream result(folder / (std::to_string(limit) + ".txt"));
    if (!(result << primes << std::endl)) throw std::runtime_error("cannot write the result");
}

static void work(const jd::Executor &executor, const fs::path &folder) try {
    while (auto lease = executor.start_next_job(jd::forever)) {
        say("started", lease->job_id(), ", attempt " + std::to_string(lease->attempt()));
        try {
            run_job(lease->job_id(), folder);
        } catch (const std::exception &error) {
            say("failed", lease->job_id(), std::string(": ") + error.what());
            lease->fail();
            continue;
        }
        lease->complete();
        say("finished", lease->job_id());
    }
} catch (const jd::ClosedError &) {
    // The service is stopping.
} catch (const jd::JournalError &error) {
    std::cerr << error.what() << '\n';  // The dispatcher has closed, so the others stop too.
}

// Its threads end when it goes out of scope, by an exception too.
class Service {
public:
    explicit Service(const fs::path &folder) : dispatcher({}, options(folder)) {
        for (const char *id : {"worker-1", "worker-2", "worker-3"}) {
            dispatcher.add_executor(jd::Executor(id, 1));
        }
        for (const auto &[id, jobs] : dispatcher.get_state()) {
            workers_.emplace_back(work, dispatcher.get_executor(id), folder);
        }
    }

    ~Service() {
        try {
            dispatcher.close();
        } catch (const jd::JournalError &error) {
            std::cerr << error.what() << '\n';
        }
        for (std::thread &worker : workers_) worker.join();
    }

    bool is_busy() const {
        const jd::Stats stats = dispatcher.stats();
        return stats.pending + stats.backlog + stats.running > 0 && !dispatcher.is_closed();
    }

    jd::JobDispatcher dispatcher;

private:
    static jd::Options options(const fs::path &folder) {
        jd::Options options;
        options.journal = folder / "journal";
        options.max_backlog = jd::unlimited;  // With capacity 1, jobs wait in one line.
        return options;
    }

    std::vector<std::thread> workers_;
};

int main(int argc, char **argv) try {
    if (argc != 2) throw std::invalid_argument("usage: service FOLDER < NUMBERS");
    fs::create_directories(argv[1]);
    Service service(argv[1]);
    for (jd::JobId job; std::cin >> job;) {
        service.dispatcher.dispatch(job);
        say("accepted", job);  // It is on disk.
    }
    while (service.is_busy()) std::this_thread::sleep_for(10ms);
    for (jd::JobId job : service.dispatcher.get_dead_jobs(/*clear=*/true)) say("gave up on", job);
    if (!std::cin.eof()) throw std::invalid_argument("stopped at input that is not an integer");
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
