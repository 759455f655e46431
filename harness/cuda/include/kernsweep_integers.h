// Integer intrinsics on the CPU.
#pragma once

#define KERNSWEEP_EXTREMES(Result, A, B)                                                    \
    inline Result max(A a, B b) { return (Result)a > (Result)b ? (Result)a : (Result)b; }   \
    inline Result min(A a, B b) { return (Result)a < (Result)b ? (Result)a : (Result)b; }
#define KERNSWEEP_INTEGER(T)                                \
    KERNSWEEP_EXTREMES(T, T, T)                             \
    KERNSWEEP_EXTREMES(unsigned T, unsigned T, unsigned T)  \
    KERNSWEEP_EXTREMES(unsigned T, T, unsigned T)           \
    KERNSWEEP_EXTREMES(unsigned T, unsigned T, T)           \
    template <class = void> inline T abs(T x) { return x < 0 ? -x : x; }
KERNSWEEP_INTEGER(int)
KERNSWEEP_INTEGER(long)
KERNSWEEP_INTEGER(long long)
extern "C" {
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
    return reversed;
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

inline int __hadd(int a, int b) { return int(((long long)a + b) >> 1); }  // a call on two floats lands here too
inline int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned((unsigned long long)a * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return (long long)((__int128)a * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned long long)((unsigned __int128)a * b >> 64);
}
inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) << (shift & 31) >> 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) >> (shift & 31));
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned picked = 0;
    for (int n = 0; n < 4; ++n) picked |= unsigned(bytes >> 8 * (selector >> 4 * n & 7) & 0xFF) << 8 * n;
    return picked;
}
inline int __dp4a(int a, int b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (signed char)(a >> shift) * (signed char)(b >> shift);
    return sum;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xFF) * (b >> shift & 0xFF);
    return sum;
}

// Four bytes or two halves of a word at once; `result` is an expression of the parts a and b.
#define KERNSWEEP_PARTS(name, Part, result)                                              \
    template <class T = Part> inline unsigned name(unsigned left, unsigned right) {      \
        unsigned word = 0;                                                               \
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(T)) {                   \
            T a = T(left >> shift), b = T(right >> shift);                               \
            word |= (unsigned(result) & ((1u << 8 * sizeof(T)) - 1)) << shift;           \
        }                                                                                \
        return word;                                                                     \
    }
#define KERNSWEEP_SIMD(stem, sign, result) \
    KERNSWEEP_PARTS(stem##4, sign char, result) KERNSWEEP_PARTS(stem##2, sign short, result)
#define KERNSWEEP_SIMD_ORDERED(stem, result) \
    KERNSWEEP_SIMD(stem##s, signed, result) KERNSWEEP_SIMD(stem##u, unsigned, result)
KERNSWEEP_SIMD(__vadd, unsigned, a + b)
KERNSWEEP_SIMD(__vsub, unsigned, a - b)
KERNSWEEP_SIMD(__vcmpeq, unsigned, -(a == b))
KERNSWEEP_SIMD(__vcmpne, unsigned, -(a != b))
KERNSWEEP_SIMD_ORDERED(__vcmpgt, -(a > b))
KERNSWEEP_SIMD_ORDERED(__vcmpge, -(a >= b))
KERNSWEEP_SIMD_ORDERED(__vcmplt, -(a < b))
KERNSWEEP_SIMD_ORDERED(__vcmple, -(a <= b))
KERNSWEEP_SIMD_ORDERED(__vmax, a > b ? a : b)
KERNSWEEP_SIMD_ORDERED(__vmin, a < b ? a : b)
