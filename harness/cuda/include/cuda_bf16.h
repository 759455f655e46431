// __nv_bfloat16 on the CPU.
#pragma once
#include "cuda_fp16.h"  // as the toolkit's does

namespace kernsweep_host {

struct BFloat16 {
    static float widen(unsigned short bits) { return __uint_as_float(unsigned(bits) << 16); }
    static unsigned short narrow(float x) {
        unsigned bits = __float_as_uint(x);
        return x != x ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
};

}  // namespace kernsweep_host

typedef kernsweep_host::Half<kernsweep_host::BFloat16> __nv_bfloat16, nv_bfloat16;
typedef kernsweep_host::Half2<kernsweep_host::BFloat16> __nv_bfloat162, nv_bfloat162;
typedef kernsweep_host::RawHalf<kernsweep_host::BFloat16> __nv_bfloat16_raw;
typedef kernsweep_host::RawHalf2<kernsweep_host::BFloat16> __nv_bfloat162_raw;
KERNSWEEP_HALF_CONVERSIONS(bfloat16, kernsweep_host::BFloat16, __nv_bfloat16, __nv_bfloat162)
#define KERNSWEEP_H __nv_bfloat16
#define KERNSWEEP_H2 __nv_bfloat162
#include "kernsweep_half_functions.h"

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)
