// The intrinsics of a 16-bit type KERNSWEEP_H and of its pair KERNSWEEP_H2. It is included once for each type, so
// that these are overloads, whose arguments convert as CUDA's do: __hmax(0.0f, x).

// In each of these, `result` is an expression of the floats a and b.
#define KERNSWEEP_HALF_UNARY(one, two, result)                                                    \
    template <class = void> inline KERNSWEEP_H one(KERNSWEEP_H x) { float a = x; return result; } \
    template <class = void> inline KERNSWEEP_H2 two(KERNSWEEP_H2 v) { return {one(v.x), one(v.y)}; }
#define KERNSWEEP_HALF_PAIR(Result, one, result)                              \
    template <class = void> inline Result one(KERNSWEEP_H x, KERNSWEEP_H y) { \
        float a = x, b = y;                                                   \
        return result;                                                        \
    }
#define KERNSWEEP_HALF_BINARY(one, two, result)   \
    KERNSWEEP_HALF_PAIR(KERNSWEEP_H, one, result) \
    template <class = void> inline KERNSWEEP_H2 two(KERNSWEEP_H2 u, KERNSWEEP_H2 v) { return {one(u.x, v.x), one(u.y, v.y)}; }
#define KERNSWEEP_HALF_ARITHMETIC(stem, op)              \
    KERNSWEEP_HALF_BINARY(stem, stem##2, a op b)         \
    KERNSWEEP_HALF_BINARY(stem##_rn, stem##2_rn, a op b) \
    KERNSWEEP_HALF_BINARY(stem##_sat, stem##2_sat, __saturatef(a op b))
#define KERNSWEEP_HALF_TEST(test, result)                                                       \
    KERNSWEEP_HALF_PAIR(bool, __h##test, result)                                                \
    template <class = void> inline KERNSWEEP_H2 __h##test##2(KERNSWEEP_H2 u, KERNSWEEP_H2 v) {  \
        return {float(__h##test(u.x, v.x)), float(__h##test(u.y, v.y))};                        \
    }                                                                                           \
    template <class = void> inline unsigned __h##test##2_mask(KERNSWEEP_H2 u, KERNSWEEP_H2 v) { \
        return (__h##test(u.x, v.x) ? 0xFFFFu : 0) | (__h##test(u.y, v.y) ? 0xFFFF0000u : 0);   \
    }                                                                                           \
    template <class = void> inline bool __hb##test##2(KERNSWEEP_H2 u, KERNSWEEP_H2 v) { return __h##test##2_mask(u, v) == ~0u; }
#define KERNSWEEP_HALF_TESTS(test, op)                    \
    KERNSWEEP_HALF_TEST(test, a == a && b == b && a op b) \
    KERNSWEEP_HALF_TEST(test##u, a != a || b != b || a op b)
#define KERNSWEEP_HALF_MATH(name) KERNSWEEP_HALF_UNARY(h##name, h2##name, name##f(a))

KERNSWEEP_HALF_ARITHMETIC(__hadd, +) KERNSWEEP_HALF_ARITHMETIC(__hsub, -) KERNSWEEP_HALF_ARITHMETIC(__hmul, *)
KERNSWEEP_HALF_BINARY(__hdiv, __h2div, a / b)
KERNSWEEP_HALF_BINARY(__hmax, __hmax2, kernsweep_host::larger(a, b))
KERNSWEEP_HALF_BINARY(__hmin, __hmin2, kernsweep_host::smaller(a, b))
KERNSWEEP_HALF_BINARY(__hmax_nan, __hmax2_nan, a != a || b != b ? NAN : kernsweep_host::larger(a, b))
KERNSWEEP_HALF_BINARY(__hmin_nan, __hmin2_nan, a != a || b != b ? NAN : kernsweep_host::smaller(a, b))
KERNSWEEP_HALF_TESTS(eq, ==) KERNSWEEP_HALF_TESTS(ne, !=) KERNSWEEP_HALF_TESTS(lt, <)
KERNSWEEP_HALF_TESTS(le, <=) KERNSWEEP_HALF_TESTS(gt, >) KERNSWEEP_HALF_TESTS(ge, >=)
KERNSWEEP_HALF_UNARY(__hneg, __hneg2, -a)
KERNSWEEP_HALF_UNARY(__habs, __habs2, fabsf(a))
KERNSWEEP_HALF_UNARY(hrcp, h2rcp, 1 / a)
KERNSWEEP_HALF_MATH(exp) KERNSWEEP_HALF_MATH(exp2) KERNSWEEP_HALF_MATH(exp10) KERNSWEEP_HALF_MATH(log)
KERNSWEEP_HALF_MATH(log2) KERNSWEEP_HALF_MATH(log10) KERNSWEEP_HALF_MATH(sqrt) KERNSWEEP_HALF_MATH(rsqrt)
KERNSWEEP_HALF_MATH(sin) KERNSWEEP_HALF_MATH(cos) KERNSWEEP_HALF_MATH(tanh) KERNSWEEP_HALF_MATH(rint)
KERNSWEEP_HALF_MATH(floor) KERNSWEEP_HALF_MATH(ceil) KERNSWEEP_HALF_MATH(trunc)

template <class = void> inline KERNSWEEP_H __hfma(KERNSWEEP_H a, KERNSWEEP_H b, KERNSWEEP_H c) {
    return double(a) * double(b) + double(c);
}
template <class = void> inline KERNSWEEP_H2 __hfma2(KERNSWEEP_H2 a, KERNSWEEP_H2 b, KERNSWEEP_H2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <class = void> inline bool __hisnan(KERNSWEEP_H a) { return a != a; }
template <class = void> inline KERNSWEEP_H2 __hisnan2(KERNSWEEP_H2 v) { return __hneu2(v, v); }
template <class = void> inline int __hisinf(KERNSWEEP_H a) { return (float(a) == INFINITY) - (float(a) == -INFINITY); }
template <class = void> inline float __low2float(KERNSWEEP_H2 v) { return v.x; }
template <class = void> inline float __high2float(KERNSWEEP_H2 v) { return v.y; }
template <class = void> inline KERNSWEEP_H2 __lowhigh2highlow(KERNSWEEP_H2 v) { return {v.y, v.x}; }

// Ambiguous in CUDA, which has __hisnan and __hisinf for this.
bool isnan(KERNSWEEP_H) = delete;
bool isinf(KERNSWEEP_H) = delete;
bool isfinite(KERNSWEEP_H) = delete;
bool signbit(KERNSWEEP_H) = delete;

KERNSWEEP_SHUFFLES(KERNSWEEP_H) KERNSWEEP_SHUFFLES(KERNSWEEP_H2)

#undef KERNSWEEP_H
#undef KERNSWEEP_H2
