// What the generated kernels are made of. Each function here does what NumPy's or Python's of that name does.

typedef long long i64;
typedef unsigned long long u64;
typedef unsigned char u8;

enum { THREADS = 256 };
// As ENCODINGS in nodes.py.
enum { FLOAT64, FLOAT32, FLOAT16, BFLOAT16, E4M3, E5M2, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, PLACE };

union Word { i64 i; double f; };

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;

inline __device__ double as_float64(i64 bits) { return __longlong_as_double(bits); }
inline __device__ i64 as_int64(double value) { return __double_as_longlong(value); }
#define INF as_float64(0x7FFLL << 52)
#define NOT_A_NUMBER as_float64(0xFFFLL << 51)

// A type of `width` bits whose exponent field is narrower than float's.
template <int width, int precision, int bias, bool has_infinity>
inline __device__ float widened(unsigned bits) {
    constexpr unsigned all = (1u << (width - 1)) - 1, top = has_infinity ? all >> (precision - 1) << (precision - 1) : all;
    unsigned size = bits & all;
    float value = __uint_as_float(size << (24 - precision)) * __uint_as_float((254u - bias) << 23);
    if (size >= top) value = __uint_as_float(has_infinity && size == top ? 0x7F800000u : 0x7FC00000u);
    return bits > all ? -value : value;
}

template <class T> inline __device__ T load(i64 address, i64 at, int encoding) {
    switch (encoding) {
        case FLOAT64: return (T)((const double*)address)[at];
        case FLOAT32: return (T)((const float*)address)[at];
        case FLOAT16: return (T)widened<16, 11, 15, true>(((const unsigned short*)address)[at]);
        case BFLOAT16: return (T)__uint_as_float((unsigned)((const unsigned short*)address)[at] << 16);
        case E4M3: return (T)widened<8, 4, 7, false>(((const u8*)address)[at]);
        case E5M2: return (T)widened<8, 3, 15, true>(((const u8*)address)[at]);
        case INT8: return (T)((const signed char*)address)[at];
        case INT16: return (T)((const short*)address)[at];
        case INT32: return (T)((const int*)address)[at];
        case INT64: return (T)((const i64*)address)[at];
        case UINT8: return (T)((const u8*)address)[at];
        case UINT16: return (T)((const unsigned short*)address)[at];
        case UINT32: return (T)((const unsigned*)address)[at];
        case UINT64: return (T)((const u64*)address)[at];
        default: return (T)(address + at);
    }
}

template <class T> __device__ __noinline__ T load_any(i64 address, i64 at, int encoding) {
    return load<T>(address, at, encoding);
}

inline __device__ i64 quotient(i64 a, i64 b) { return ((u64)a | (u64)b) >> 32 ? a / b : (unsigned)a / (unsigned)b; }

// Takes the innermost coordinate off a row-major number.
inline __device__ i64 peel(i64& number, i64 size) {
    i64 rest = quotient(number, size), coordinate = number - rest * size;
    number = rest;
    return coordinate;
}

inline __device__ i64 floor_divide(i64 a, i64 b) {
    if (!b) return 0;
    i64 cut = quotient(a, b);
    return cut - (cut * b != a && (a < 0) != (b < 0));
}
inline __device__ i64 modulo(i64 a, i64 b) { return b ? a - floor_divide(a, b) * b : 0; }
// Of floats, these would be cut to integers with no warning.
template <class A, class B> i64 floor_divide(A, B) = delete;
template <class A, class B> i64 modulo(A, B) = delete;

template <class T> inline __device__ T absolute(T a) {
    if constexpr (same_type<T, double>) return fabs(a);
    else return a < 0 ? -a : a;
}
template <class T> inline __device__ T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> inline __device__ T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> inline __device__ T invert(T a) {
    if constexpr (same_type<T, bool>) return !a;
    else return ~a;
}
template <class A, class B> inline __device__ auto larger(A a, B b) { return b > a ? b : a; }
template <class A, class B> inline __device__ auto smaller(A a, B b) { return b < a ? b : a; }

template <class T, int count> struct Tuple { T at[count]; };
template <class T, class... Rest> inline __device__ auto tuple(T first, Rest... rest) {
    static_assert((same_type<T, Rest> && ...), "the items of a tuple must have one type");
    return Tuple<T, 1 + sizeof...(Rest)>{{first, rest...}};
}

template <class T, int count> inline __device__ T item(const Tuple<T, count>& items, i64 index) {
    return items.at[index < 0 ? index + count : index];
}

template <class T, class V> inline __device__ void assign(T& variable, V value) {
    static_assert(same_type<T, double> || !same_type<V, double>, "a variable that takes floats must start as one");
    variable = value;
}

// An encoding of -1 is not known until the launch. Only arrays of T itself are written.
template <class T, int rank, int known> struct Array {
    i64 address, encoding;
    Tuple<i64, rank> shape, strides;

    template <class... I> __device__ i64 place(I... index) const {
        static_assert(sizeof...(I) == rank, "give an index for each dimension");
        i64 at = 0;
        int dim = 0;
        ((at += (index < 0 ? index + shape.at[dim] : index) * strides.at[dim], dim++), ...);
        return at;
    }
    template <class... I> __device__ T get(I... index) const {
        return known < 0 ? load_any<T>(address, place(index...), encoding) : load<T>(address, place(index...), known);
    }
    template <class... I> __device__ T& at(I... index) const { return ((T*)address)[place(index...)]; }
};
