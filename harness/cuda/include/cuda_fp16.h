// __half on the CPU.
#pragma once
#ifndef KERNSWEEP_HOST
#error "the CUDA toolkit's cuda_fp16.h was not found: pip install nvidia-cuda-runtime, or set CUDA_HOME"
#endif
#include "kernsweep_halves.h"

namespace kernsweep_host {

struct Float16 {
    static float widen(unsigned short bits) {
        unsigned sign = (bits & 0x8000u) << 16, rest = (bits & 0x7FFFu) << 13;
        if (rest >= 0x7C00u << 13) return __uint_as_float(sign | rest | 0x7F800000);
        if (rest < 0x0400u << 13) return __uint_as_float(sign | __float_as_uint((bits & 0x3FF) * 0x1p-24f));
        return __uint_as_float(sign | (rest + (112u << 23)));  // the exponents' biases differ by 112
    }
    static unsigned short narrow(float x) {
        unsigned sign = __float_as_uint(x) >> 16 & 0x8000, rest = __float_as_uint(x) & 0x7FFFFFFF;
        if (x != x) return 0x7FFF;
        if (fabsf(x) >= 65520.0f) return sign | 0x7C00;
        // Floats next to 0.5 are spaced as subnormal halves are, so the addition does the rounding.
        if (fabsf(x) < 0x1p-14f) return sign | (__float_as_uint(fabsf(x) + 0.5f) - __float_as_uint(0.5f));
        return sign | (rest - (112u << 23) + 0xFFF + (rest >> 13 & 1)) >> 13;
    }
};

}  // namespace kernsweep_host

typedef kernsweep_host::Half<kernsweep_host::Float16> __half, half, __nv_half, nv_half;
typedef kernsweep_host::Half2<kernsweep_host::Float16> __half2, half2, __nv_half2, nv_half2;
typedef kernsweep_host::RawHalf<kernsweep_host::Float16> __half_raw;
typedef kernsweep_host::RawHalf2<kernsweep_host::Float16> __half2_raw;
KERNSWEEP_HALF_CONVERSIONS(half, kernsweep_host::Float16, __half, __half2)
#define KERNSWEEP_H __half
#define KERNSWEEP_H2 __half2
#include "kernsweep_half_functions.h"

#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)
