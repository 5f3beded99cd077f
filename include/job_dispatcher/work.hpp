// Describing work. I is the type of the units' inputs, and V that of their values and messages.

#ifndef JOB_DISPATCHER_WORK_HPP
#define JOB_DISPATCHER_WORK_HPP

#include <functional>

#include "callbacks.hpp"

namespace jd {

template <class I, class V = I>
class Context;

// Runs one unit, perhaps while other threads run others.
template <class I, class V = I>
using Worker = std::function<V(const Context<I, V> &, const I &)>;

namespace detail {

using OwnedWork = Owned<jd_work, jd_work_free>;

template <class I, class V>
struct Call {
    I input;
    Worker<I, V> worker;
};

}  // namespace detail

// One call of a worker.
template <class I, class V = I>
class WorkUnit {
public:
    explicit WorkUnit(I input = I()) : call_{std::move(input), {}} {}

    // Gives it an ID, unique within its job. Without one it gets "#0", "#1" and so on.
    WorkUnit id(std::string text) && {
        id_ = std::move(text);
        return std::move(*this);
    }

    // Has it wait for these units, and receive their values.
    WorkUnit depends_on(const std::vector<std::string> &ids) && {
        depends_on_.insert(depends_on_.end(), ids.begin(), ids.end());
        return std::move(*this);
    }

    // Has it call `own` in place of the job's worker.
    WorkUnit worker(Worker<I, V> own) && {
        call_.worker = std::move(own);
        return std::move(*this);
    }

    // The unit as C work.
    detail::OwnedWork into_handle() && {
        using Call = detail::Call<I, V>;
        std::vector<const char *> ids;
        for (const std::string &name : depends_on_) ids.push_back(detail::c_str(name, "a unit ID"));
        auto c = detail::defaults(jd_unit_options_init);
        c.id = id_ ? detail::c_str(*id_, "a unit ID") : nullptr;
        c.depends_on = detail::data_or_null(ids);
        c.depends_on_count = ids.size();
        return detail::make<jd_work, jd_work_free>(jd_work_unit, new Call(std::move(call_)),
                                                   sizeof(Call), detail::destroy<Call>, &c);
    }

private:
    detail::Call<I, V> call_;
    std::optional<std::string> id_;
    std::vector<std::string> depends_on_;
};

// A unit, or a composite of units and composites. It can only be moved.
template <class I, class V = I>
class Work {
public:
    // A composite's items: a list in braces, or a vector of Work or of WorkUnit.
    class Items {
    public:
        template <class... T, class = std::enable_if_t<(std::is_convertible_v<T, Work> && ...)>>
        Items(T &&...items) {
            (add(std::forward<T>(items)), ...);
        }

        template <class T>
        Items(std::vector<T> items) {
            for (T &item : items) add(std::move(item));
        }

    private:
        friend Work;

        void add(Work item) { handles_.push_back(std::move(item).into_handle()); }

        std::vector<jd_work *> release() {
            std::vector<jd_work *> released(handles_.size());
            for (std::size_t i = 0; i < released.size(); i++) released[i] = handles_[i].release();
            return released;
        }

        std::vector<detail::OwnedWork> handles_;
    };

    Work(WorkUnit<I, V> unit) : handle_(std::move(unit).into_handle()) {}

    // Items that may run at once. Its value is the list of theirs.
    static Work parallel(Items items) {
        const auto c = items.release();
        return Work(detail::call<jd_work *>(jd_work_parallel, c.data(), c.size(), nullptr));
    }

    // Items that may run at once, and a unit that receives their values and gives the whole's.
    static Work reduce(Items items, WorkUnit<I, V> reduction) {
        auto last = std::move(reduction).into_handle();
        const auto c = items.release();
        return Work(detail::call<jd_work *>(jd_work_parallel, c.data(), c.size(), last.release()));
    }

    // Items that each receive the value of the one before. Its value is the last one's.
    static Work sequence(Items items) {
        const auto c = items.release();
        return Work(detail::call<jd_work *>(jd_work_sequence, c.data(), c.size()));
    }

    // The work as C has it.
    detail::OwnedWork into_handle() && {
        if (!handle_) throw InvalidArgumentError("this work has been moved from: make it again");
        return std::move(handle_);
    }

private:
    explicit Work(jd_work *owned) : handle_(owned) {}

    detail::OwnedWork handle_;
};

}  // namespace jd

#endif
