// Kernels whose results must be the same on the CPU and the GPU.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include <cstdint>

constexpr unsigned ALL = 0xFFFFFFFF;

extern "C" __global__ void __launch_bounds__(64) positions(int* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int at = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[at] += at + 1;
}

struct Pair { int whole; double real; };
enum Colour { RED, GREEN };

extern "C" __global__ void echo(double* __restrict__ out, const int* none, bool flag, int8_t tiny, unsigned wide,
                                long long huge, float single, double real, __half half_value, Colour colour,
                                const __grid_constant__ Pair pair) {
    double got[] = {double(none == nullptr), double(flag), double(tiny), double(wide), double(huge), single, real,
                    __half2float(half_value), double(colour), double(pair.whole), pair.real};
    for (int i = 0; i < 11; ++i) out[i] = got[i];
}

namespace blocks {
template <class T> __global__ void reverse(T* values, int count) {
    extern __shared__ __align__(16) unsigned char bytes[];
    T* staged = reinterpret_cast<T*>(bytes);
    values += blockIdx.x * count;
    for (int i = threadIdx.x; i < count; i += blockDim.x) staged[i] = values[i];
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = staged[count - 1 - i];
}
}  // namespace blocks

extern "C" __global__ void tree_sum(const int* x, int* sums) {
    __shared__ int partial[1024];
    partial[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

extern "C" __global__ void votes(int* out) {
    int t = threadIdx.x;
    if (t >= 64) return;
    int got[] = {__syncthreads_count(t % 4 == 0), __syncthreads_or(t == 63) != 0, __syncthreads_or(0),
                 __syncthreads_and(t < 63), int(__ballot_sync(ALL, t % 32 < 3)), __any_sync(ALL, t == 5) != 0,
                 __all_sync(ALL, t != 5) != 0};
    for (int i = 0; i < 7; ++i) out[i * 64 + t] = got[i];
}

extern "C" __global__ void shuffles(double* out) {
    int t = threadIdx.x;
    out[t] = __shfl_sync(ALL, t, 11, 8);
    out[64 + t] = __shfl_up_sync(ALL, float(t), 3, 16);
    out[128 + t] = __shfl_down_sync(ALL, double(t), 5);
    out[192 + t] = __half2float(__shfl_xor_sync(ALL, __int2half_rn(t), 9));
    out[256 + t] = t % 32 < 16 ? __shfl_sync(0xFFFF, t, 2) : __shfl_sync(0xFFFF0000, -t, 17);
    __syncwarp();
    out[320 + t] = __reduce_add_sync(ALL, t);
    out[384 + t] = __match_any_sync(ALL, t / 4);
}

extern "C" __global__ void atomics(int* ints, unsigned long long* wide, float* floats, double* real, __half* halves) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(ints, 2);
    atomicMax(ints + 1, t);
    atomicMin(ints + 2, -t);
    atomicOr(ints + 3, 1 << t % 8);
    atomicInc(reinterpret_cast<unsigned*>(ints + 4), 9u);
    for (int seen = 0, assumed = -1; seen != assumed;) assumed = seen, seen = atomicCAS(ints + 5, assumed, assumed + 3);
    atomicAdd(wide, 1ull << 33);
    atomicAdd(floats, 0.5f);
    atomicAdd(floats + 1, FLT_MIN / 1024);
    atomicAdd(real, 0.25);
    atomicAdd(halves + 1, __float2half(1));
}

template <class T> __global__ void convert(const T* narrow, float* widened, const double* wide, T* from_float, T* from_double) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    widened[i] = float(narrow[i]);
    from_float[i] = T(float(wide[i]));
    from_double[i] = T(wide[i]);
}

template <class T2> __global__ void pairs(const T2* a, const T2* b, T2* out, unsigned* masks) {
    int i = threadIdx.x, n = blockDim.x;
    out[i] = __hmax2(a[i], b[i]);
    out[n + i] = __hmax2_nan(a[i], b[i]);
    out[2 * n + i] = __hadd2(a[i], b[i]);
    out[3 * n + i] = a[i] * b[i];
    masks[i] = __hgt2_mask(a[i], b[i]);
    masks[n + i] = __hneu2_mask(a[i], b[i]);
}

extern "C" __global__ void integers(long long* out, unsigned a, unsigned b, float big) {
    long long got[] = {
        __umulhi(a, b), (long long)__umul64hi((unsigned long long)a << 32, (unsigned long long)b << 8),
        __byte_perm(a, b, 0x7140), __popc(a), __clz(a), __clz(a - a), __ffs(b), __brev(a), __vcmpeq4(a, b),
        __vmaxs4(a, b), min(-1, int(a)), max(a, b), __float_as_uint(-INFINITY), __double_as_longlong(2.0),
        __float2int_rn(big), __float2int_rn(2.5f), __float2int_rd(-2.5f), __float2uint_rz(-big),
        __half_as_ushort(__float2half_rz(big)), __half_as_ushort(__float2half_rd(-1.0001f)),
        __bfloat16_as_ushort(__float2bfloat16_ru(1.0001f)),
    };
    for (int i = 0; i < 21; ++i) out[i] = got[i];
}

extern "C" __global__ void conversions(long long* out, float big) {
    int t = threadIdx.x;
    __half two = 2.0f, huge = big;
    float whole, fraction = modf(2.75f, &whole);
    long long got[] = {
        __reduce_add_sync(ALL, t < 5), __reduce_add_sync(ALL, (unsigned char)200), __reduce_min_sync(ALL, short(t - 3)),
        __reduce_or_sync(ALL, -t), __match_any_sync(ALL, t < 4), int(huge), (unsigned char)-huge, (signed char)huge,
        int(__hmax(0.0f, -two)), int(__hfma(two, 3.0f, 1)), __hadd(3.0f, 4.0f), int(100 * fraction + whole),
    };
    for (int i = 0; i < 12 && t == 0; ++i) out[i] = got[i];
}

extern "C" __global__ void reals(const float4* in, float* out) {
    float4 v = __ldg(in);
    float got[] = {rsqrtf(v.x), __expf(v.y), erff(v.y), float(exp(v.y)), fmaxf(v.w, v.z), __fdiv_rn(v.x, v.z),
                   __fmaf_rn(v.x, v.y, v.z), float(isnan(v.w)), abs(v.z), powf(v.x, v.y), max(v.y, v.z)};
    for (int i = 0; i < 11; ++i) __stcs(out + i, got[i]);
}
