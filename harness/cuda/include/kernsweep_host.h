// CUDA C++ for a CPU compiler. It includes no standard header, since every kernel pays for parsing it.
#pragma once

#define KERNSWEEP_HOST 1
#define __CUDA_ARCH__ 900

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(...) ((void)0)
// One system thread runs every CUDA thread, so the library's thread-local segment is just the block's
// static shared memory, and the runtime can find it, measure it and poison it.
#define __shared__ thread_local

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define NULL __null

#include "kernsweep_constants.h"
#include "kernsweep_runtime.h"
#include "kernsweep_signature.h"

// The linker puts .tdata before the shared variables, which are in .tbss, and an unknown section after them.
#define KERNSWEEP_TEXT(number) #number
#define KERNSWEEP_MARGIN(section, bytes) asm(".pushsection " section "\n.zero " KERNSWEEP_TEXT(bytes) "\n.popsection");
KERNSWEEP_MARGIN(".tdata, \"awT\", %progbits", KERNSWEEP_MARGIN_BEFORE)
KERNSWEEP_MARGIN(".kernsweep_margin, \"awT\", %nobits", KERNSWEEP_MARGIN_AFTER)

static const uint3& threadIdx = kernsweep_host::position.thread;
static const uint3& blockIdx = kernsweep_host::position.block;
static const dim3& blockDim = kernsweep_host::position.threads;
static const dim3& gridDim = kernsweep_host::position.blocks;
constexpr int warpSize = 32;

extern "C" {
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}

namespace kernsweep_host {

template <class T> struct Identity { using Type = T; };
template <class T> using Same = typename Identity<T>::Type;  // keeps a parameter out of deduction
template <bool allowed> using OnlyIf = char[allowed ? 1 : -1];
template <class T, class... Types> constexpr bool is_one_of = (__is_same(T, Types) || ...);

template <class To, class From> inline To bits_as(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

struct DynamicShared {
    template <class Array> operator Array&() const { return *reinterpret_cast<Array*>(shared_arena + KERNSWEEP_MARGIN_BEFORE); }
};

template <int... numbers> struct Numbers {};
template <int count, int... numbers> struct Count : Count<count - 1, count - 1, numbers...> {};
template <int... numbers> struct Count<0, numbers...> { using Type = Numbers<numbers...>; };

template <class T> struct __attribute__((packed)) Unaligned { T value; };

template <class... Parameters, int... numbers>
inline void call(void (*kernel)(Parameters...), void** values, Numbers<numbers...>) {
    kernel(Parameters(static_cast<Unaligned<Parameters>*>(values[numbers])->value)...);
}
template <class... Parameters> inline void call(void (*kernel)(Parameters...), void** values) {
    call(kernel, values, typename Count<sizeof...(Parameters)>::Type());
}

// What -fsanitize=alignment hands to its handler, in both GCC and Clang.
struct Misalignment { const char* file; unsigned line, column; void* type; unsigned char log_alignment, kind; };

}  // namespace kernsweep_host

extern "C" __attribute__((used)) void __ubsan_handle_type_mismatch_v1(void* details, void* address) {
    auto* found = static_cast<kernsweep_host::Misalignment*>(details);
    kernsweep_host::misaligned(address, 1u << found->log_alignment, found->kind == 1, {found->file, int(found->line)});
}

#define KERNSWEEP_SITE kernsweep_host::Site site = {__builtin_FILE(), __builtin_LINE()}
[[noreturn]] inline void __trap(KERNSWEEP_SITE) { kernsweep_host::trap("called __trap()", site); }
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : kernsweep_host::trap("failed assert(" #__VA_ARGS__ ")", {__FILE__, __LINE__}))
// Under another symbol, so that the runtime can silence its trial runs.
extern "C" int printf(const char*, ...) __asm__("kernsweep_printf");

#include "kernsweep_math.h"
#include "kernsweep_integers.h"
#include "kernsweep_memory.h"
#include "kernsweep_warps.h"

#define KERNSWEEP_ENTRY(...)                                                                       \
    KERNSWEEP_DESCRIBE(__VA_ARGS__)                                                                \
    extern "C" __attribute__((used, externally_visible, visibility("default"))) void kernsweep_thread(void** kernsweep_values) { \
        kernsweep_host::call(&__VA_ARGS__, kernsweep_values);                                      \
    }
