// Fills, poisons and inspects guarded buffers. One launch serves a table of jobs, a row of blocks each.
// Before it, the elements of each large tensor without gaps get a leaner launch of their own.
// The fills are bit for bit those of data/generate.py.

typedef unsigned long long u64;
typedef long long i64;

enum Action { WRITE_INPUT, POISON_OUTPUT, INSPECT_INPUT, INSPECT_OUTPUT };
// A PLAIN pattern has no special values, zeros or whole numbers.
enum Content { POISON, COPY, PLAIN, ONE_PATTERN, MIXTURE };
enum { MAX_RANK = 8, THREADS = 256, AT_ONCE = 8 };

// A place is kept as its complement, so that all four start from zero.
struct Results { u64 stray_count, stray_place, inner_count, inner_place; };

// A row of generate.py's table.
struct Pattern {
    double low, width, high, whole, spread, nan_below, inf_below, neg_inf_below, drawn_below;
    double cut_bits, min_normal, min_subnormal;
};

struct Job {
    u64 action, guards[2], poisons[2];
    const void* other;       // Laid out like `data`: an input's values, or an output's earlier run.
    void* mirror;            // Pinned memory to which an inspected output is copied, or null.
    const Pattern* patterns; // With no `other`, an input is made from these.
    u64 pattern_count, key, run, last_run;
    void* data;
    u64 total, first;
    u64 is_served;           // serve_span has seen to the span, and has cleared this if it found anything.
    u64 span;
    u64 itemsize, precision, bias, has_infinity;  // An integer's precision is 0.
    u64 rank;
    struct { u64 stride, size, number_stride; } dims[MAX_RANK];  // By falling stride.
};

__device__ unsigned scramble(unsigned bits) {
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
    return bits ^ (bits >> 16);
}

__device__ unsigned draw(u64 number, u64 key) {
    unsigned low = scramble((unsigned)number ^ (unsigned)key);
    return scramble(low + (unsigned)(key >> 32) + (unsigned)(number >> 32) * 0x9E3779B9u);
}

__device__ u64 quotient(u64 a, u64 b) {
    return a < b ? 0 : (a >> 32) ? a / b : (unsigned)a / (unsigned)b;
}

__device__ const Pattern& pattern_at(const Job& job, u64 number) {
    u64 run = quotient(number, job.run);
    bool at_an_end = job.last_run && (run == 0 || run == job.last_run);
    return job.patterns[at_an_end ? 0 : draw(run, ~job.key) % (unsigned)job.pattern_count];
}

template <bool is_plain = false>
__device__ double fill_value(const Pattern& pattern, u64 key, u64 number) {
    unsigned coarse = draw(number, key), fine = scramble(coarse + 0x7F4A7C15u);
    if (!is_plain && fine < pattern.neg_inf_below) {
        u64 infinity = 0x7FF0ULL << 48, sign = fine < pattern.inf_below ? 0 : 1ULL << 63;
        return __longlong_as_double(fine < pattern.nan_below ? (u64)fine << 63 | 0x7FF8ULL << 48 : sign | infinity);
    }
    if (!is_plain && !(fine < pattern.drawn_below)) return 0.0;
    double fraction = (double)((u64)coarse << 21 | fine >> 11) * 0x1p-53;
    // Rounded twice, as on the host: a fused multiply-add would give other bits.
    double value = __dadd_rn(pattern.low, __dmul_rn(pattern.width, fraction));
    value = value < pattern.high ? value : pattern.high;
    if (!is_plain && pattern.whole != 0) value = floor(value);
    i64 halvings = (fine & 255) * (unsigned)(pattern.spread + 1) >> 8;
    value = __dmul_rn(value, __longlong_as_double((1023 - halvings) << 52));
    if (fabs(value) < pattern.min_normal && value != 0)
        return trunc(value * (1 / pattern.min_subnormal)) * pattern.min_subnormal;
    return __longlong_as_double(__double_as_longlong(value) & (i64)(~0ULL << (int)pattern.cut_bits));
}

// The value fits the type, so nothing is rounded here.
template <class Bits>
__device__ Bits encode(double value, const Job& job) {
    if (!job.precision) return value < 0 ? (u64)(i64)value : (u64)value;
    u64 sign = 1ULL << (8 * sizeof(Bits) - 1), bits = __double_as_longlong(value);
    Bits negative = bits >> 63 ? sign : 0;
    if (value != value && !job.has_infinity) return negative | (sign - 1);
    // Scaled like this, a double has the type's exponent field, subnormals included.
    if (value == value) bits = __double_as_longlong(__dmul_rn(value, __longlong_as_double(job.bias << 52)));
    return negative | (Bits)(bits >> (53 - job.precision) & (sign - 1));
}

// Whether this place holds an element and no guard or gap, and if so its row-major number.
__device__ bool locate(const Job& job, u64 place, u64& number) {
    u64 offset = place - job.first;
    number = 0;
    if (offset >= job.span) return false;
#pragma unroll
    for (int dim = 0; dim < MAX_RANK && dim < (int)job.rank; dim++) {
        u64 stride = job.dims[dim].stride, at = stride == 1 ? offset : quotient(offset, stride);
        if (at >= job.dims[dim].size) return false;
        offset -= at * stride;
        number += at * job.dims[dim].number_stride;
    }
    return offset == 0;
}

template <class Bits, int content, bool inspects, bool in_order>
__global__ void __launch_bounds__(THREADS) serve_span(const Job job, const Pattern pattern, Job* in_table) {
    const u64 start = job.first + (u64)blockIdx.x * THREADS * AT_ONCE + threadIdx.x, last = job.first + job.span - 1;
    Bits *data = (Bits*)job.data, found[AT_ONCE], wanted[AT_ONCE];
    bool is_intact = true;
#pragma unroll
    for (int n = 0; n < AT_ONCE; n++) {
        u64 place = min(start + n * THREADS, last);
        if (inspects) found[n] = data[place];
        if (content == COPY) wanted[n] = ((const Bits*)job.other)[place];
    }
#pragma unroll
    for (int n = 0; n < AT_ONCE; n++) {
        u64 place = min(start + n * THREADS, last), number = place - job.first;
        if (!in_order) locate(job, place, number);
        if (content == POISON) wanted[n] = place & 1 ? job.poisons[1] : job.poisons[0];
        if (content == PLAIN || content == ONE_PATTERN)
            wanted[n] = encode<Bits>(fill_value<content == PLAIN>(pattern, job.key, number), job);
        if (content == MIXTURE) wanted[n] = encode<Bits>(fill_value(pattern_at(job, number), job.key, number), job);
        if (!inspects) data[place] = wanted[n];
        else is_intact &= content == POISON ? found[n] != wanted[n] || !wanted[n] : found[n] == wanted[n];
    }
    if (!is_intact) in_table->is_served = 0;
}

template <class Bits>
__device__ void serve(const Job& job, Results& results) {
    Bits* data = (Bits*)job.data;
    const Bits* other = (const Bits*)job.other;
    bool input = job.action == WRITE_INPUT || job.action == INSPECT_INPUT;
    u64 stray = 0, inner = 0, first_stray = 0, first_inner = 0, step = (u64)gridDim.x * blockDim.x;
    u64 skipped = job.is_served ? job.span : 0;
    for (u64 count = (u64)blockIdx.x * blockDim.x + threadIdx.x; count < job.total - skipped; count += step) {
        u64 number, place = count < job.first ? count : count + skipped;
        bool inside = locate(job, place, number);
        u64 end = job.first + job.span, from_edge = place < end ? job.first - 1 - place : place - end;
        Bits wanted = !inside ? (Bits)job.guards[from_edge & 1]
                      : !input ? (Bits)job.poisons[place & 1]
                      : other  ? other[place]
                               : encode<Bits>(fill_value(pattern_at(job, number), job.key, number), job);
        if (job.action == WRITE_INPUT || job.action == POISON_OUTPUT) {
            data[place] = wanted;
            continue;
        }
        Bits found = data[place];
        if (inside && job.mirror) ((Bits*)job.mirror)[place] = found;
        if (!inside) {
            if (found != wanted && !stray++) first_stray = place;
        } else if (input ? found != wanted
                         : wanted && found == wanted && (!other || other[place] == (Bits)job.poisons[~place & 1])) {
            if (!inner++) first_inner = place;
        }
    }
    if (stray) atomicAdd(&results.stray_count, stray), atomicMax(&results.stray_place, ~first_stray);
    if (inner) atomicAdd(&results.inner_count, inner), atomicMax(&results.inner_place, ~first_inner);
}

// A template, so that it is not compiled along with each serve_span.
template <int = 0>
__global__ void serve_jobs(const Job* __restrict__ jobs, Results* results) {
    const Job& job = jobs[blockIdx.y];
    switch (job.itemsize) {
        case 1: return serve<unsigned char>(job, results[blockIdx.y]);
        case 2: return serve<unsigned short>(job, results[blockIdx.y]);
        case 4: return serve<unsigned>(job, results[blockIdx.y]);
        default: return serve<u64>(job, results[blockIdx.y]);
    }
}
