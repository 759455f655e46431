// Floating-point functions on the CPU. Overloads are templates, so that <cmath> may still be included.
#pragma once

#define KERNSWEEP_MATH_1(name)                                           \
    extern "C" { double name(double) noexcept; float name##f(float) noexcept; } \
    template <class = void> inline float name(float x) { return name##f(x); }
#define KERNSWEEP_MATH_2(name, Second)                                                   \
    extern "C" { double name(double, Second) noexcept; float name##f(float, KERNSWEEP_NARROW_##Second) noexcept; } \
    template <class = void> inline float name(float x, KERNSWEEP_NARROW_##Second y) { return name##f(x, y); }
#define KERNSWEEP_NARROW_double float
#define KERNSWEEP_NARROW_int int

KERNSWEEP_MATH_1(exp) KERNSWEEP_MATH_1(exp2) KERNSWEEP_MATH_1(exp10) KERNSWEEP_MATH_1(expm1)
KERNSWEEP_MATH_1(log) KERNSWEEP_MATH_1(log2) KERNSWEEP_MATH_1(log10) KERNSWEEP_MATH_1(log1p)
KERNSWEEP_MATH_1(sin) KERNSWEEP_MATH_1(cos) KERNSWEEP_MATH_1(tan) KERNSWEEP_MATH_1(logb)
KERNSWEEP_MATH_1(asin) KERNSWEEP_MATH_1(acos) KERNSWEEP_MATH_1(atan) KERNSWEEP_MATH_1(fabs)
KERNSWEEP_MATH_1(sinh) KERNSWEEP_MATH_1(cosh) KERNSWEEP_MATH_1(tanh) KERNSWEEP_MATH_1(sqrt)
KERNSWEEP_MATH_1(asinh) KERNSWEEP_MATH_1(acosh) KERNSWEEP_MATH_1(atanh) KERNSWEEP_MATH_1(cbrt)
KERNSWEEP_MATH_1(erf) KERNSWEEP_MATH_1(erfc) KERNSWEEP_MATH_1(tgamma) KERNSWEEP_MATH_1(lgamma)
KERNSWEEP_MATH_1(floor) KERNSWEEP_MATH_1(ceil) KERNSWEEP_MATH_1(trunc) KERNSWEEP_MATH_1(round)
KERNSWEEP_MATH_1(rint) KERNSWEEP_MATH_1(nearbyint)
KERNSWEEP_MATH_2(pow, double) KERNSWEEP_MATH_2(atan2, double) KERNSWEEP_MATH_2(hypot, double)
KERNSWEEP_MATH_2(fmod, double) KERNSWEEP_MATH_2(remainder, double) KERNSWEEP_MATH_2(fdim, double)
KERNSWEEP_MATH_2(copysign, double) KERNSWEEP_MATH_2(nextafter, double)
KERNSWEEP_MATH_2(ldexp, int) KERNSWEEP_MATH_2(scalbn, int)

#define KERNSWEEP_REAL(T, f)                                                                          \
    extern "C" {                                                                                      \
    T fma##f(T, T, T) noexcept;                                                                       \
    T frexp##f(T, int*) noexcept;                                                                     \
    T modf##f(T, T*) noexcept;                                                                        \
    T nan##f(const char*) noexcept;                                                                   \
    void sincos##f(T, T*, T*) noexcept;                                                               \
    long lrint##f(T) noexcept;                                                                        \
    long lround##f(T) noexcept;                                                                       \
    long long llrint##f(T) noexcept;                                                                  \
    long long llround##f(T) noexcept;                                                                 \
    /* Unlike the C library's, these ignore a signalling NaN too, as the GPU does. */                 \
    inline T fmax##f(T a, T b) noexcept { return a > b || b != b ? a : b; }                           \
    inline T fmin##f(T a, T b) noexcept { return a < b || b != b ? a : b; }                           \
    inline T rsqrt##f(T x) noexcept { return T(1 / sqrt(double(x))); }                                \
    }                                                                                                 \
    inline T normcdf##f(T x) { return T(erfc(-M_SQRT1_2 * x) / 2); }                                  \
    template <class = void> inline bool isnan(T x) { return x != x; }                                 \
    template <class = void> inline bool isinf(T x) { return __builtin_isinf(x); }                     \
    template <class = void> inline bool isfinite(T x) { return __builtin_isfinite(x); }               \
    template <class = void> inline bool signbit(T x) { return __builtin_signbit(x); }                 \
    template <class = void> inline T abs(T x) { return fabs##f(x); }                                  \
    inline T max(T a, T b) { return fmax##f(a, b); }                                                  \
    inline T min(T a, T b) { return fmin##f(a, b); }
KERNSWEEP_REAL(float, f)
KERNSWEEP_REAL(double, )
template <class = void> inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
template <class = void> inline float fmax(float a, float b) { return fmaxf(a, b); }
template <class = void> inline float fmin(float a, float b) { return fminf(a, b); }
template <class = void> inline float rsqrt(float x) { return rsqrtf(x); }
template <class = void> inline float normcdf(float x) { return normcdff(x); }
template <class = void> inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
template <class = void> inline float modf(float x, float* whole) { return modff(x, whole); }
template <class = void> inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
template <class = void> inline double copysign(float a, double b) { return copysign(double(a), b); }
template <class = void> inline double copysign(double a, float b) { return copysign(a, double(b)); }
inline double max(float a, double b) { return fmax(double(a), b); }
inline double max(double a, float b) { return fmax(a, double(b)); }
inline double min(float a, double b) { return fmin(double(a), b); }
inline double min(double a, float b) { return fmin(a, double(b)); }

// The fast intrinsics are the accurate functions here. Macros, since glibc declares these names.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __powf powf
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

#define KERNSWEEP_ROUNDED(T, prefix)                          \
    inline T prefix##add_rn(T a, T b) { return a + b; }       \
    inline T prefix##sub_rn(T a, T b) { return a - b; }       \
    inline T prefix##mul_rn(T a, T b) { return a * b; }       \
    inline T prefix##div_rn(T a, T b) { return a / b; }       \
    inline T prefix##rcp_rn(T x) { return 1 / x; }            \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }
KERNSWEEP_ROUNDED(float, __f)
KERNSWEEP_ROUNDED(double, __d)

#define KERNSWEEP_BIT_CAST(name, To, From) inline To name(From x) { return kernsweep_host::bits_as<To>(x); }
KERNSWEEP_BIT_CAST(__float_as_int, int, float)
KERNSWEEP_BIT_CAST(__float_as_uint, unsigned, float)
KERNSWEEP_BIT_CAST(__int_as_float, float, int)
KERNSWEEP_BIT_CAST(__uint_as_float, float, unsigned)
KERNSWEEP_BIT_CAST(__double_as_longlong, long long, double)
KERNSWEEP_BIT_CAST(__longlong_as_double, double, long long)
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double((long long)high << 32 | unsigned(low)); }

namespace kernsweep_host {

// The GPU's conversions saturate. NaN gives 0 from a float to 32 bits or fewer, and else the top bit.
template <class Integer> inline Integer saturated(double x, bool from_double) {
    constexpr bool is_signed = Integer(-1) < 0;
    constexpr unsigned long long top = 1ull << (8 * sizeof(Integer) - 1);
    constexpr Integer lowest = is_signed ? Integer(top) : 0, highest = Integer(~lowest);
    if (x != x) return from_double || sizeof(Integer) == 8 ? Integer(top) : 0;
    return x <= double(lowest) ? lowest : x >= double(highest) ? highest : Integer(x);
}

// Rounds to odd, so that a later rounding to fewer bits is as if from the double itself.
inline float sticky(double x) {
    float nearest = float(x);
    if (nearest == x || x != x) return nearest;
    return __uint_as_float((__float_as_uint(nearest) - (fabsf(nearest) > fabs(x))) | 1);
}

}  // namespace kernsweep_host

#define KERNSWEEP_TO_INTEGER(name, Integer, From, rounding)        \
    template <class Result = Integer> inline Result name(From x) { \
        return kernsweep_host::saturated<Result>(rounding(double(x)), sizeof x == 8); \
    }
#define KERNSWEEP_TO_INTEGERS(stem, Integer, From)              \
    KERNSWEEP_TO_INTEGER(stem##_rn, Integer, From, rint)        \
    KERNSWEEP_TO_INTEGER(stem##_rz, Integer, From, trunc)       \
    KERNSWEEP_TO_INTEGER(stem##_rd, Integer, From, floor)       \
    KERNSWEEP_TO_INTEGER(stem##_ru, Integer, From, ceil)
#define KERNSWEEP_CONVERSIONS(short_name, Integer)                    \
    KERNSWEEP_TO_INTEGERS(__float2##short_name, Integer, float)       \
    KERNSWEEP_TO_INTEGERS(__double2##short_name, Integer, double)     \
    inline float __##short_name##2float_rn(Integer x) { return float(x); } \
    inline double __##short_name##2double_rn(Integer x) { return double(x); }
KERNSWEEP_CONVERSIONS(int, int)
KERNSWEEP_CONVERSIONS(uint, unsigned)
KERNSWEEP_CONVERSIONS(ll, long long)
KERNSWEEP_CONVERSIONS(ull, unsigned long long)
inline float __double2float_rn(double x) { return float(x); }
