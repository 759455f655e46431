// What __half and __nv_bfloat16 have in common on the CPU. A Format widens 16 bits and narrows a float.
#pragma once

namespace kernsweep_host {

template <class Format> struct RawHalf { unsigned short x; };
template <class Format> struct alignas(4) RawHalf2 { unsigned short x, y; };

#define KERNSWEEP_OPERATOR(T, op, result)                                 \
    friend T operator op(const T& a, const T& b) { return result; }       \
    friend T& operator op##=(T& a, const T& b) { return a = a op b; }
#define KERNSWEEP_HALF_OPERATOR(op) KERNSWEEP_OPERATOR(Half, op, Half(float(a) op float(b)))
#define KERNSWEEP_HALF2_OPERATOR(op) KERNSWEEP_OPERATOR(Half2, op, Half2(a.x op b.x, a.y op b.y))
#define KERNSWEEP_HALF_ORDER(op) \
    friend bool operator op(const Half& a, const Half& b) { return float(a) op float(b); }
#define KERNSWEEP_HALF2_ORDER(op) \
    friend bool operator op(const Half2& a, const Half2& b) { return a.x op b.x && a.y op b.y; }
#define KERNSWEEP_HALF_CAST(T) operator T() const { return saturated<T>(Format::widen(__x), false); }
#define KERNSWEEP_HALF_CASTS(T) KERNSWEEP_HALF_CAST(signed T) KERNSWEEP_HALF_CAST(unsigned T)

// A float has over twice the digits, so rounding twice gives the rightly rounded + - * and /.
template <class Format> struct Half {
    unsigned short __x;

    Half() = default;
    constexpr Half(RawHalf<Format> raw) : __x(raw.x) {}
    Half(float x) : __x(Format::narrow(x)) {}
    template <class T, char kind = kernsweep_signature::Kind<T>::value, class = char[kind == 's' || kind == 'p' ? -1 : 1]>
    Half(T x) : Half(sticky(double(x))) {}
    template <class Other> explicit Half(Half<Other> x) : Half(float(x)) {}
    operator float() const { return Format::widen(__x); }
    operator RawHalf<Format>() const { return {__x}; }
    operator bool() const { return __x & 0x7FFF; }
    KERNSWEEP_HALF_CASTS(char) KERNSWEEP_HALF_CASTS(short) KERNSWEEP_HALF_CASTS(int)
    KERNSWEEP_HALF_CASTS(long) KERNSWEEP_HALF_CASTS(long long) KERNSWEEP_HALF_CAST(char)

    KERNSWEEP_HALF_OPERATOR(+) KERNSWEEP_HALF_OPERATOR(-) KERNSWEEP_HALF_OPERATOR(*) KERNSWEEP_HALF_OPERATOR(/)
    KERNSWEEP_HALF_ORDER(==) KERNSWEEP_HALF_ORDER(!=) KERNSWEEP_HALF_ORDER(<)
    KERNSWEEP_HALF_ORDER(<=) KERNSWEEP_HALF_ORDER(>) KERNSWEEP_HALF_ORDER(>=)
    friend Half operator-(const Half& a) { return Half(-float(a)); }
};

template <class Format> struct alignas(4) Half2 {
    Half<Format> x, y;

    Half2() = default;
    constexpr Half2(const Half<Format>& x, const Half<Format>& y) : x(x), y(y) {}
    Half2(RawHalf2<Format> raw) : x(RawHalf<Format>{raw.x}), y(RawHalf<Format>{raw.y}) {}
    operator RawHalf2<Format>() const { return {x.__x, y.__x}; }

    KERNSWEEP_HALF2_OPERATOR(+) KERNSWEEP_HALF2_OPERATOR(-) KERNSWEEP_HALF2_OPERATOR(*) KERNSWEEP_HALF2_OPERATOR(/)
    KERNSWEEP_HALF2_ORDER(==) KERNSWEEP_HALF2_ORDER(!=) KERNSWEEP_HALF2_ORDER(<)
    KERNSWEEP_HALF2_ORDER(<=) KERNSWEEP_HALF2_ORDER(>) KERNSWEEP_HALF2_ORDER(>=)
    friend Half2 operator-(const Half2& a) { return {-a.x, -a.y}; }
};

template <class Format> constexpr bool is_half<Half<Format>> = true;
template <class Format> constexpr bool is_half<Half2<Format>> = true;

// Rounds up for a direction of 1, and down for -1.
template <class Format> inline Half<Format> directed(float x, int direction) {
    Half<Format> nearest(x);
    if (direction > 0 ? float(nearest) < x : float(nearest) > x) nearest.__x += signbit(x) == (direction < 0) ? 1 : -1;
    return nearest;
}

inline float larger(float a, float b) { return a == b && signbit(b) ? a : fmaxf(a, b); }  // +0 is above -0
inline float smaller(float a, float b) { return a == b && signbit(a) ? a : fminf(a, b); }

}  // namespace kernsweep_host

// The conversions, whose names hold the type's: `name` is half or bfloat16, T the type and T2 its pair.
#define KERNSWEEP_HALF_INTEGER(name, T, short_name, Integer)                   \
    KERNSWEEP_TO_INTEGERS(__##name##2##short_name, Integer, T)                 \
    template <class Result = T> inline Result __##short_name##2##name##_rn(Integer x) { return x; }
#define KERNSWEEP_HALF_CONVERSIONS(name, Format, T, T2)                                              \
    inline float __##name##2float(T x) { return x; }                                                 \
    inline T __float2##name(float x) { return x; }                                                   \
    inline T __float2##name##_rn(float x) { return x; }                                              \
    inline T __float2##name##_ru(float x) { return kernsweep_host::directed<Format>(x, 1); }         \
    inline T __float2##name##_rd(float x) { return kernsweep_host::directed<Format>(x, -1); }        \
    inline T __float2##name##_rz(float x) { return kernsweep_host::directed<Format>(x, x < 0 ? 1 : -1); } \
    inline T __double2##name(double x) { return x; }                                                 \
    inline float2 __##name##22float2(T2 v) { return {v.x, v.y}; }                                    \
    inline T2 __float22##name##2_rn(float2 v) { return {v.x, v.y}; }                                 \
    inline T2 __float2##name##2_rn(float x) { return {x, x}; }                                       \
    inline T2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                             \
    inline T2 __##name##2##name##2(T x) { return {x, x}; }                                           \
    inline T2 __halves2##name##2(T x, T y) { return {x, y}; }                                        \
    inline T2 make_##name##2(T x, T y) { return {x, y}; }                                            \
    inline T __low2##name(T2 v) { return v.x; }                                                      \
    inline T __high2##name(T2 v) { return v.y; }                                                     \
    inline T2 __low2##name##2(T2 v) { return {v.x, v.x}; }                                           \
    inline T2 __high2##name##2(T2 v) { return {v.y, v.y}; }                                          \
    inline T2 __lows2##name##2(T2 u, T2 v) { return {u.x, v.x}; }                                    \
    inline T2 __highs2##name##2(T2 u, T2 v) { return {u.y, v.y}; }                                   \
    KERNSWEEP_BIT_CAST(__##name##_as_short, short, T)                                                \
    KERNSWEEP_BIT_CAST(__##name##_as_ushort, unsigned short, T)                                      \
    KERNSWEEP_BIT_CAST(__short_as_##name, T, short)                                                  \
    KERNSWEEP_BIT_CAST(__ushort_as_##name, T, unsigned short)                                        \
    KERNSWEEP_HALF_INTEGER(name, T, short, short)                                                    \
    KERNSWEEP_HALF_INTEGER(name, T, ushort, unsigned short)                                          \
    KERNSWEEP_HALF_INTEGER(name, T, int, int)                                                        \
    KERNSWEEP_HALF_INTEGER(name, T, uint, unsigned)                                                  \
    KERNSWEEP_HALF_INTEGER(name, T, ll, long long)                                                   \
    KERNSWEEP_HALF_INTEGER(name, T, ull, unsigned long long)
