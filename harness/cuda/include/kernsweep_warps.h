// Barriers, shuffles and votes on the CPU.
#pragma once

inline void __syncthreads(KERNSWEEP_SITE) { kernsweep_host::barrier(false, site); }
inline int __syncthreads_count(int predicate, KERNSWEEP_SITE) { return kernsweep_host::barrier(predicate, site); }
inline int __syncthreads_or(int predicate, KERNSWEEP_SITE) { return __syncthreads_count(predicate, site) > 0; }
inline int __syncthreads_and(int predicate, KERNSWEEP_SITE) { return __syncthreads_count(!predicate, site) == 0; }

namespace kernsweep_host {

template <class T> inline WarpValues exchange_bits(WarpCall call, unsigned mask, T value, Site site) {
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return exchange(call, mask, bits, site);
}

// What a lane that takes no part gives is undefined; here it is poison.
template <class T> inline T shuffle(unsigned mask, T value, int source, int width, Site site) {
    if (width < 1 || width > 32 || width & (width - 1)) trap("shuffled with a width that is no power of 2 up to 32", site);
    WarpValues values = exchange_bits(WarpCall::shuffle, mask, value, site);
    return bits_as<T>(values.present >> source & 1 ? values.of_lane[source] : 0x7F7F7F7F7F7F7F7Full);
}

inline unsigned lanes_with(unsigned long long value, WarpValues values) {
    unsigned lanes = 0;
    for (int lane = 0; lane < 32; ++lane) lanes |= unsigned(values.of_lane[lane] == value) << lane;
    return lanes & values.present;
}

enum class Shuffle { index, up, down, butterfly };

inline int source_lane(Shuffle kind, int operand, int width) {
    int lane = position.lane, first = lane & -width, last = first + width - 1;
    operand &= 31;
    if (kind == Shuffle::index) return first + (operand & (width - 1));
    if (kind == Shuffle::up) return lane - operand >= first ? lane - operand : lane;
    int source = kind == Shuffle::down ? lane + operand : lane ^ operand;
    return source <= last ? source : lane;
}

template <class T> inline unsigned match(unsigned mask, T value, Site site) {
    WarpValues values = exchange_bits(WarpCall::match, mask, value, site);
    return lanes_with(values.of_lane[position.lane], values);
}

}  // namespace kernsweep_host

// One overload for each of CUDA's, so that other types convert as they do there. They are templates only so that
// a kernel does not pay for compiling those that it does not call.
#define KERNSWEEP_SHUFFLE(name, kind, T)                                                                      \
    template <class Result = T> inline T name(unsigned mask, T value, int operand, int width = 32, KERNSWEEP_SITE) { \
        int source = kernsweep_host::source_lane(kernsweep_host::Shuffle::kind, operand, width);              \
        return kernsweep_host::shuffle<Result>(mask, value, source, width, site);                             \
    }
#define KERNSWEEP_SHUFFLES(T)                                                          \
    KERNSWEEP_SHUFFLE(__shfl_sync, index, T) KERNSWEEP_SHUFFLE(__shfl_up_sync, up, T)  \
    KERNSWEEP_SHUFFLE(__shfl_down_sync, down, T) KERNSWEEP_SHUFFLE(__shfl_xor_sync, butterfly, T)
#define KERNSWEEP_EXCHANGES(T)                                                                        \
    KERNSWEEP_SHUFFLES(T)                                                                             \
    template <class Value = T> inline unsigned __match_any_sync(unsigned mask, T value, KERNSWEEP_SITE) { \
        return kernsweep_host::match<Value>(mask, value, site);                                       \
    }
KERNSWEEP_EXCHANGES(int) KERNSWEEP_EXCHANGES(long) KERNSWEEP_EXCHANGES(long long) KERNSWEEP_EXCHANGES(float)
KERNSWEEP_EXCHANGES(unsigned) KERNSWEEP_EXCHANGES(unsigned long) KERNSWEEP_EXCHANGES(unsigned long long)
KERNSWEEP_EXCHANGES(double)

inline void __syncwarp(unsigned mask = ~0u, KERNSWEEP_SITE) {
    kernsweep_host::exchange(kernsweep_host::WarpCall::sync, mask, 0, site);
}
inline unsigned __activemask(KERNSWEEP_SITE) {
    return kernsweep_host::exchange(kernsweep_host::WarpCall::active, ~0u, 0, site).present;
}
inline unsigned __ballot_sync(unsigned mask, int predicate, KERNSWEEP_SITE) {
    return lanes_with(1, kernsweep_host::exchange(kernsweep_host::WarpCall::vote, mask, predicate != 0, site));
}
inline int __any_sync(unsigned mask, int predicate, KERNSWEEP_SITE) { return __ballot_sync(mask, predicate, site) != 0; }
inline int __all_sync(unsigned mask, int predicate, KERNSWEEP_SITE) { return __ballot_sync(mask, !predicate, site) == 0; }

#define KERNSWEEP_REDUCE(name, T, result)                                                             \
    template <class Value = T> inline T name(unsigned mask, T a, KERNSWEEP_SITE) {                    \
        auto values = kernsweep_host::exchange_bits<Value>(kernsweep_host::WarpCall::reduce, mask, a, site); \
        for (unsigned lane = 0; lane < 32; ++lane) {                                                  \
            T b = T(values.of_lane[lane]);                                                            \
            if (values.present >> lane & 1 && lane != kernsweep_host::position.lane) a = result;      \
        }                                                                                             \
        return a;                                                                                     \
    }
#define KERNSWEEP_REDUCE_WORDS(name, result) KERNSWEEP_REDUCE(name, int, result) KERNSWEEP_REDUCE(name, unsigned, result)
KERNSWEEP_REDUCE_WORDS(__reduce_add_sync, a + b)
KERNSWEEP_REDUCE_WORDS(__reduce_min_sync, a < b ? a : b)
KERNSWEEP_REDUCE_WORDS(__reduce_max_sync, a > b ? a : b)
KERNSWEEP_REDUCE(__reduce_and_sync, unsigned, a & b)
KERNSWEEP_REDUCE(__reduce_or_sync, unsigned, a | b)
KERNSWEEP_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
