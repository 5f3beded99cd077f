// What a worker is given: its context, and the values and events that it reads there.

#ifndef JOB_DISPATCHER_CONTEXT_HPP
#define JOB_DISPATCHER_CONTEXT_HPP

#include "work.hpp"

namespace jd {

enum class Role {
    normal = JD_ROLE_NORMAL,
    reduction = JD_ROLE_REDUCTION,
    controller = JD_ROLE_CONTROLLER,
};

template <class V>
class JobRun;

// What a work item gave: one unit's value, a list, or nothing. One from a JobRun keeps its contents
// alive; one from a Context lasts until the worker returns.
template <class V>
class Value {
public:
    bool is_list() const noexcept { return view_.kind == JD_VALUE_LIST; }

    bool is_nothing() const noexcept { return view_.kind == JD_VALUE_NOTHING; }

    // The unit's value.
    const V &get() const {
        if (view_.kind == JD_VALUE_BYTES) return *static_cast<const V *>(view_.bytes);
        throw InvalidArgumentError("this is a list or nothing, not one unit's value: use leaves()");
    }

    // How many items the list has.
    std::size_t size() const noexcept { return view_.count; }

    Value operator[](std::size_t index) const {
        if (index < size()) return Value(view_.items[index], owner_);
        throw InvalidArgumentError("there is no item " + std::to_string(index) + " in a list of " +
                                   std::to_string(size()));
    }

    // Every unit's value in it, in order, at any depth.
    std::vector<std::reference_wrapper<const V>> leaves() const & {
        std::vector<std::reference_wrapper<const V>> found;
        for (std::vector<const jd_value *> stack{&view_}; !stack.empty();) {
            const jd_value *next = stack.back();
            stack.pop_back();
            if (next->kind == JD_VALUE_BYTES)
                found.emplace_back(*static_cast<const V *>(next->bytes));
            for (std::size_t i = next->count; i--;) stack.push_back(next->items + i);
        }
        return found;
    }

    // Of a temporary they are copies, since it may be the last to keep them alive.
    std::vector<V> leaves() && {
        const auto found = leaves();
        return std::vector<V>(found.begin(), found.end());
    }

private:
    template <class, class>
    friend class Context;
    friend JobRun<V>;

    Value(jd_value view, std::shared_ptr<const void> owner)
        : view_(view), owner_(std::move(owner)) {}

    jd_value view_;
    std::shared_ptr<const void> owner_;
};

// A unit's result, or a message. While you hold a result, new work can depend on its unit.
template <class V>
class Event {
public:
    // Which unit ended, or sent the message.
    std::string id() const { return view().unit_id; }

    bool is_message() const { return view().is_message; }

    // Which attempt sent the message, from 1; 0 in a result.
    std::uint32_t attempt() const { return view().attempt; }

    // The message, or the unit's value. Throws the exception of a unit that has none.
    const V &value() const {
        if (view().error) std::rethrow_exception(error());
        return *static_cast<const V *>(view().value.bytes);
    }

    // What value() would throw, or null.
    std::exception_ptr error() const { return detail::exception_of(view().error); }

private:
    template <class, class>
    friend class Context;

    explicit Event(jd_event *owned) : handle_(owned) {}

    const jd_event &view() const {
        if (!handle_) throw InvalidArgumentError("this event has been moved from");
        return *handle_;
    }

    detail::Owned<jd_event, jd_event_free> handle_;
};

// One attempt's view of its job. It lasts until the worker returns.
template <class I, class V>
class Context {
public:
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;

    Role role() const { return Role(detail::call<jd_role>(jd_context_role, handle_)); }

    std::string unit_id() const { return detail::call<const char *>(jd_context_unit_id, handle_); }

    // Which attempt this is, from 1.
    std::uint32_t attempt() const {
        return detail::call<std::uint32_t>(jd_context_attempt, handle_);
    }

    // Whether the job no longer wants this unit. A long one should look now and then, and return.
    bool is_cancelled() const { return detail::call<bool>(jd_context_is_cancelled, handle_); }

    // A list: the values of depends_on in order; then a reduction's items, or the item before in a
    // sequence.
    Value<V> dependency_results() const {
        return {detail::call<jd_value>(jd_context_dependency_results, handle_), nullptr};
    }

    // Every unit's value in dependency_results(), with lists flattened.
    std::vector<std::reference_wrapper<const V>> dependency_values() const {
        const Value<V> results = dependency_results();
        return results.leaves();
    }

    // Adds work to the job. It starts at once, and is forgotten if this attempt fails.
    void schedule_work(Work<I, V> work) const {
        detail::check(jd_context_schedule_work(handle_, std::move(work).into_handle().release()));
    }

    // Sends a message to the controller, if there is one.
    void send(V message) const { detail::hand_over(jd_context_send, handle_, std::move(message)); }

    // Says how far this attempt has come, from 0 to 1.
    void report_progress(double fraction, const std::optional<std::string> &message = {}) const {
        const char *text = message ? detail::c_str(*message, "a progress message") : nullptr;
        detail::check(jd_context_report_progress(handle_, fraction, text));
    }

    // For the controller only: waits for the next result or message. Nothing when no other unit is
    // unfinished, or the job has ended.
    std::optional<Event<V>> next_event() const { return next(jd_context_next_event); }

    // As next_event, but messages are dropped.
    std::optional<Event<V>> next_result() const { return next(jd_context_next_result); }

    const jd_context *handle() const noexcept { return handle_; }

private:
    friend JobRun<V>;

    explicit Context(const jd_context *borrowed) : handle_(borrowed) {}

    std::optional<Event<V>> next(decltype(jd_context_next_event) function) const {
        if (auto *event = detail::call<jd_event *>(function, handle_)) return Event<V>(event);
        return std::nullopt;
    }

    const jd_context *handle_;
};

}  // namespace jd

#endif
