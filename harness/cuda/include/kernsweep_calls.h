// Exports a file's host functions by number, for library.py.
#pragma once

#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "kernsweep_signature.h"

namespace kernsweep_calls {

struct Entry {
    const void* description;
    unsigned long description_size;
    cudaError_t (*call)(void**);
};

template <class Result, class... Parameters, std::size_t... Place>
cudaError_t unpacked(Result (*function)(Parameters...), void** values, std::index_sequence<Place...>) {
    auto call = [&] { return function(*static_cast<std::decay_t<Parameters>*>(values[Place])...); };
    if constexpr (std::is_same_v<Result, cudaError_t>) return call();
    else return static_cast<void>(call()), cudaSuccess;
}

template <auto Function, class Result, class... Parameters> Entry entry(Result (*)(Parameters...)) {
    static const kernsweep_signature::Description<void (*)(std::decay_t<Parameters>...)> description{};
    return {&description, sizeof description,
            [](void** values) { return unpacked(Function, values, std::index_sequence_for<Parameters...>()); }};
}

template <auto... Functions> const Entry& numbered(int number) {
    static const Entry entries[] = {entry<Functions>(Functions)...};
    return entries[number];
}

// Gives what went wrong, or null. A refused launch shows only in the last error of this library's own runtime.
inline const char* attempt(const Entry& entry, void** values, bool on_gpu) {
    static thread_local std::string thrown;
    try {
        const cudaError_t returned = entry.call(values), last = on_gpu ? cudaGetLastError() : cudaSuccess;
        return returned || last ? cudaGetErrorString(returned ? returned : last) : nullptr;
    } catch (const std::exception& error) {
        return (thrown = error.what()).c_str();
    }
}

}  // namespace kernsweep_calls

#define KERNSWEEP_EXPORTED extern "C" __attribute__((visibility("default")))
#define KERNSWEEP_EXPORT(...) \
    KERNSWEEP_EXPORTED const kernsweep_calls::Entry* kernsweep_entry(int kernsweep_number) { \
        return &kernsweep_calls::numbered<__VA_ARGS__>(kernsweep_number); \
    }

KERNSWEEP_EXPORTED const char* kernsweep_call(const kernsweep_calls::Entry* entry, void** values, bool on_gpu) {
    return kernsweep_calls::attempt(*entry, values, on_gpu);
}
