// How C++ values and exceptions travel through the C interface.

#ifndef JOB_DISPATCHER_CALLBACKS_HPP
#define JOB_DISPATCHER_CALLBACKS_HPP

#include <exception>
#include <type_traits>
#include <utility>

#include "values.hpp"

namespace jd {

// About how many bytes a value keeps alive, which sets how many may wait for a controller.
// Specialise it for a type of your own that owns memory: that counts as 64 KiB otherwise.
template <class T, class = void>
struct Weight {
    static std::size_t of(const T &) {
        return std::is_trivially_destructible_v<T> ? sizeof(T) : std::size_t{64} << 10;
    }
};

// A container weighs what its items do. One that is its own item, as JSON is, may never end.
template <class T>
struct Weight<T, std::void_t<decltype(std::declval<const T &>().begin()),
                             decltype(std::declval<const T &>().size()),
                             std::enable_if_t<!std::is_same_v<typename T::value_type, T>>>> {
    static std::size_t of(const T &items) {
        using Item = typename T::value_type;
        std::size_t weight = sizeof(T);
        if constexpr (std::is_trivially_destructible_v<Item>) {
            weight += items.size() * sizeof(Item);
        } else {
            for (const Item &item : items) weight += Weight<Item>::of(item);
        }
        return weight;
    }
};

namespace detail {

template <class T>
void destroy(void *object) noexcept {
    delete static_cast<T *>(object);
}

// Moves a value into a C function that takes `bytes, size, destructor`.
template <class T, class Function, class Handle>
void hand_over(Function function, Handle *handle, T &&value) {
    if constexpr (std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t)) {
        check(function(handle, std::addressof(value), sizeof value, nullptr));
    } else {
        const std::size_t weight = Weight<T>::of(value);
        check(function(handle, new T(std::move(value)), weight, destroy<T>));
    }
}

// Runs the body of a callback. Its value is a T, and an exception becomes the error's detail.
template <class T, class Body>
int contain(jd_outcome *outcome, Body body) noexcept {
    auto carry = [outcome](const char *message) {
        jd_outcome_set_error(outcome, message);
        auto *thrown = new std::exception_ptr(std::current_exception());
        jd_outcome_set_value(outcome, thrown, sizeof *thrown, destroy<std::exception_ptr>);
        return 1;
    };
    try {
        if constexpr (std::is_void_v<T>) {
            body();
        } else {
            hand_over<T>(jd_outcome_set_value, outcome, T(body()));
        }
        return 0;
    } catch (const std::exception &error) {
        return carry(error.what());
    } catch (...) {
        return carry("it threw something other than a std::exception");
    }
}

// The exception that a job threw, or one for how else it ended; null for no error.
inline std::exception_ptr exception_of(const jd_error *error) {
    if (!error) return nullptr;
    if (error->status == JD_JOB_FAILED && error->detail.size) {
        return *static_cast<const std::exception_ptr *>(error->detail.bytes);
    }
    try {
        throw_error(error->status, error->message);
    } catch (...) {
        return std::current_exception();
    }
}

// Waits for a future's or a run's value, or throws its exception.
template <class Handle, class Result, class Error>
jd_value value_of(const Handle *handle, Result result, Error error) {
    jd_value value;
    if (result(handle, &value) == JD_OK) return value;
    std::rethrow_exception(exception_of(call<const jd_error *>(error, handle)));
}

}  // namespace detail
}  // namespace jd

#endif
