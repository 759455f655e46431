// Vector types, loads, stores and atomics on the CPU. One thread runs at a time, so plain code is atomic.
#pragma once

#define KERNSWEEP_VECTORS_124(name, T)                                                       \
    struct name##1 { T x; };                                                                 \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                       \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };            \
    inline name##1 make_##name##1(T x) { return {x}; }                                       \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                               \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                       \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define KERNSWEEP_VECTORS(name, T) struct name##3 { T x, y, z; }; KERNSWEEP_VECTORS_124(name, T)
KERNSWEEP_VECTORS(char, signed char)
KERNSWEEP_VECTORS(uchar, unsigned char)
KERNSWEEP_VECTORS(short, short)
KERNSWEEP_VECTORS(ushort, unsigned short)
KERNSWEEP_VECTORS(int, int)
KERNSWEEP_VECTORS_124(uint, unsigned)
KERNSWEEP_VECTORS(long, long)
KERNSWEEP_VECTORS(ulong, unsigned long)
KERNSWEEP_VECTORS(longlong, long long)
KERNSWEEP_VECTORS(ulonglong, unsigned long long)
KERNSWEEP_VECTORS(float, float)
KERNSWEEP_VECTORS(double, double)

namespace kernsweep_host {

// Checked here rather than by the compiler, to name the caller's line.
template <class T> inline T& aligned(T* address, bool writing, Site site) {
    if (size_t(address) % alignof(T)) misaligned(address, alignof(T), writing, site);
    return *address;
}

template <class T> inline T atomic_sum(T* address, T value) { return *address + value; }

// The GPU's float atomicAdd flushes subnormal operands and results, except in shared memory.
inline float atomic_sum(float* address, float value) {
    auto flushed = [address](float x) { return x != 0 && fabsf(x) < FLT_MIN && !is_shared(address) ? x * 0 : x; };
    return flushed(flushed(*address) + flushed(value));
}
inline float2 atomic_sum(float2* to, float2 v) { return {atomic_sum(&to->x, v.x), atomic_sum(&to->y, v.y)}; }
inline float4 atomic_sum(float4* to, float4 v) {
    return {atomic_sum(&to->x, v.x), atomic_sum(&to->y, v.y), atomic_sum(&to->z, v.z), atomic_sum(&to->w, v.w)};
}

template <class T> inline bool same_bits(const T& a, const T& b) { return !__builtin_memcmp(&a, &b, sizeof a); }

// The types for which CUDA has each function. A pointer's type decides, so one template stands for the overloads.
template <class T> constexpr bool is_half = false;
template <class T> constexpr bool is_word = is_one_of<T, int, unsigned>;
template <class T> constexpr bool is_atomic_integer = is_word<T> || is_one_of<T, long long, unsigned long long>;
template <class T> constexpr bool can_add = is_word<T> || is_one_of<T, unsigned long long, float, double, float2, float4>;
template <class T> constexpr bool can_swap =
    is_word<T> || is_one_of<T, unsigned long long> || (sizeof(T) == 16 && alignof(T) == 16 && __is_trivially_copyable(T));
template <class T> constexpr bool has_cache_hints = is_half<T> || is_atomic_integer<T> ||
    is_one_of<T, char, signed char, unsigned char, short, unsigned short, long, unsigned long, float, double,
              char2, char4, uchar2, uchar4, short2, short4, ushort2, ushort4, int2, int4, uint2, uint4,
              longlong2, ulonglong2, float2, float4, double2>;

}  // namespace kernsweep_host

#define KERNSWEEP_FOR(...) template <class T, class = kernsweep_host::OnlyIf<(__VA_ARGS__)>> inline
#define KERNSWEEP_LOAD(name)                                                                    \
    KERNSWEEP_FOR(kernsweep_host::has_cache_hints<T>) T name(const T* address, KERNSWEEP_SITE) { \
        return kernsweep_host::aligned(address, false, site);                                   \
    }
#define KERNSWEEP_STORE(name)                                              \
    KERNSWEEP_FOR(kernsweep_host::has_cache_hints<T>)                      \
    void name(T* address, kernsweep_host::Same<T> value, KERNSWEEP_SITE) { \
        kernsweep_host::aligned(address, true, site) = value;              \
    }
KERNSWEEP_LOAD(__ldg) KERNSWEEP_LOAD(__ldca) KERNSWEEP_LOAD(__ldcg)
KERNSWEEP_LOAD(__ldcs) KERNSWEEP_LOAD(__ldlu) KERNSWEEP_LOAD(__ldcv)
KERNSWEEP_STORE(__stwb) KERNSWEEP_STORE(__stcg) KERNSWEEP_STORE(__stcs) KERNSWEEP_STORE(__stwt)

#define KERNSWEEP_ATOMIC_IN_SCOPE(name, types, result, ...)                                              \
    KERNSWEEP_FOR(types) T name(T* address, __VA_ARGS__ kernsweep_host::Same<T> value, KERNSWEEP_SITE) { \
        T old = kernsweep_host::aligned(address, true, site);                                            \
        *address = result;                                                                               \
        return old;                                                                                      \
    }
// `types` is the condition on T. Those that meet `unscoped_types` have no _block or _system form.
#define KERNSWEEP_ATOMIC(name, types, unscoped_types, result, ...)                \
    KERNSWEEP_ATOMIC_IN_SCOPE(name, types || unscoped_types, result, __VA_ARGS__) \
    KERNSWEEP_ATOMIC_IN_SCOPE(name##_block, types, result, __VA_ARGS__)           \
    KERNSWEEP_ATOMIC_IN_SCOPE(name##_system, types, result, __VA_ARGS__)
KERNSWEEP_ATOMIC(atomicAdd, kernsweep_host::can_add<T>, kernsweep_host::is_half<T>,
                 kernsweep_host::atomic_sum(address, value), )
KERNSWEEP_ATOMIC(atomicSub, kernsweep_host::is_word<T>, false, old - value, )
KERNSWEEP_ATOMIC(atomicExch, kernsweep_host::can_swap<T> || __is_same(T, float), false, value, )
KERNSWEEP_ATOMIC(atomicMin, kernsweep_host::is_atomic_integer<T>, false, value < old ? value : old, )
KERNSWEEP_ATOMIC(atomicMax, kernsweep_host::is_atomic_integer<T>, false, value > old ? value : old, )
KERNSWEEP_ATOMIC(atomicAnd, kernsweep_host::is_atomic_integer<T>, false, old & value, )
KERNSWEEP_ATOMIC(atomicOr, kernsweep_host::is_atomic_integer<T>, false, old | value, )
KERNSWEEP_ATOMIC(atomicXor, kernsweep_host::is_atomic_integer<T>, false, old ^ value, )
KERNSWEEP_ATOMIC(atomicInc, __is_same(T, unsigned), false, old >= value ? 0 : old + 1, )
KERNSWEEP_ATOMIC(atomicDec, __is_same(T, unsigned), false, old == 0 || old > value ? value : old - 1, )
KERNSWEEP_ATOMIC(atomicCAS, kernsweep_host::can_swap<T>, __is_same(T, unsigned short),
                 kernsweep_host::same_bits(old, expected) ? value : old, kernsweep_host::Same<T> expected, )

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline bool __isShared(const void* address) { return kernsweep_host::is_shared(address); }
