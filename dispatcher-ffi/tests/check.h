// Assertions for the C and C++ tests.

#ifndef CHECK_H
#define CHECK_H

#include <job_dispatcher.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(...)                                                                     \
    do {                                                                               \
        if (!(__VA_ARGS__)) {                                                          \
            fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", __FILE__, __LINE__, \
                    #__VA_ARGS__, jd_last_error());                                    \
            abort();                                                                   \
        }                                                                              \
    } while (0)

#define OK(call) CHECK((call) == JD_OK)

// The call returns `status`, with a message that contains `words`.
#define REFUSED(call, status, words) CHECK((call) == (status) && strstr(jd_last_error(), words))

#define INVALID(call, words) REFUSED(call, JD_INVALID_ARGUMENT, words)

#define COUNT(array) (sizeof(array) / sizeof *(array))

// In C++: the statement throws `Error`, with a message that contains `words`.
#define THROWS(statement, Error, words)        \
    do {                                       \
        std::string message;                   \
        try {                                  \
            statement;                         \
        } catch (const Error &error) {         \
            message = error.what();            \
        }                                      \
        CHECK(strstr(message.c_str(), words)); \
    } while (0)

// Only debug builds of the library have this.
#ifdef __cplusplus
extern "C"
#endif
    jd_status jd_debug_panic(const jd_dispatcher *dispatcher);

#endif
