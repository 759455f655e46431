// Fills, poisons and inspects guarded buffers. One launch serves a table of jobs, a row of blocks each.
// The fills are bit for bit those of data/generate.py.

typedef unsigned long long u64;
typedef long long i64;

enum Action { WRITE_INPUT, POISON_OUTPUT, INSPECT_INPUT, INSPECT_OUTPUT };
enum { MAX_RANK = 8, PATTERN_FIELDS = 12 };

// A place is kept as its complement, so that all four start from zero.
struct Results { u64 stray_count, stray_place, inner_count, inner_place; };

struct Job {
    u64 action, guards[2], poisons[2];
    const void* other;       // Laid out like `data`: an input's values, or an output's earlier run.
    void* mirror;            // Pinned memory to which an inspected output is copied, or null.
    const double* patterns;  // With no `other`, an input is made from these.
    u64 pattern_count, key, run, last_run;
    void* data;
    u64 total, first, span;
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

__device__ double fill_value(const Job& job, u64 number) {
    u64 run = quotient(number, job.run);
    bool at_an_end = job.last_run && (run == 0 || run == job.last_run);
    unsigned choice = at_an_end ? 0 : draw(run, ~job.key) % (unsigned)job.pattern_count;
    const double* pattern = job.patterns + PATTERN_FIELDS * choice;
    unsigned coarse = draw(number, job.key), fine = scramble(coarse + 0x7F4A7C15u);
    if (fine < pattern[5]) return __longlong_as_double((u64)fine << 63 | 0x7FF8ULL << 48);
    if (fine < pattern[6]) return __longlong_as_double(0x7FF0LL << 48);
    if (fine < pattern[7]) return -__longlong_as_double(0x7FF0LL << 48);
    if (!(fine < pattern[8])) return 0.0;
    double fraction = (double)((u64)coarse << 21 | fine >> 11) * 0x1p-53;
    // Rounded twice, as on the host: a fused multiply-add would give other bits.
    double value = fmin(__dadd_rn(pattern[0], __dmul_rn(pattern[1], fraction)), pattern[2]);
    if (pattern[3] != 0) value = floor(value);
    i64 halvings = (fine & 255) * (unsigned)(pattern[4] + 1) >> 8;
    value = __dmul_rn(value, __longlong_as_double((1023 - halvings) << 52));
    if (fabs(value) < pattern[10]) return trunc(value / pattern[11]) * pattern[11];
    return __longlong_as_double(__double_as_longlong(value) & (i64)(~0ULL << (int)pattern[9]));
}

// The value fits the type, so nothing is rounded here.
__device__ u64 encode(double value, const Job& job) {
    if (!job.precision) return value < 0 ? (u64)(i64)value : (u64)value;
    u64 sign = 1ULL << (8 * job.itemsize - 1), bits = __double_as_longlong(value);
    u64 negative = bits >> 63 ? sign : 0;
    if (value != value && !job.has_infinity) return negative | (sign - 1);
    // Scaled like this, a double has the type's exponent field, subnormals included.
    if (value == value) bits = __double_as_longlong(__dmul_rn(value, __longlong_as_double(job.bias << 52)));
    return negative | (bits >> (53 - job.precision) & (sign - 1));
}

// Whether this place holds an element and no guard or gap, and if so its row-major number.
__device__ bool locate(const Job& job, u64 place, u64& number) {
    u64 offset = place - job.first;
    number = 0;
    if (offset >= job.span) return false;
    for (int dim = 0; dim < (int)job.rank; dim++) {
        u64 stride = job.dims[dim].stride, at = stride == 1 ? offset : quotient(offset, stride);
        if (at >= job.dims[dim].size) return false;
        offset -= at * stride;
        number += at * job.dims[dim].number_stride;
    }
    return offset == 0;
}

template <class Bits>
__device__ void serve(const Job& job, Results& results) {
    Bits* data = (Bits*)job.data;
    const Bits* other = (const Bits*)job.other;
    bool input = job.action == WRITE_INPUT || job.action == INSPECT_INPUT;
    u64 stray = 0, inner = 0, first_stray = 0, first_inner = 0, step = (u64)gridDim.x * blockDim.x;
    for (u64 place = (u64)blockIdx.x * blockDim.x + threadIdx.x; place < job.total; place += step) {
        u64 number;
        bool inside = locate(job, place, number);
        u64 end = job.first + job.span, from_edge = place < end ? job.first - 1 - place : place - end;
        Bits wanted = !inside ? (Bits)job.guards[from_edge & 1]
                      : !input ? (Bits)job.poisons[place & 1]
                      : other  ? other[place]
                               : (Bits)encode(fill_value(job, number), job);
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

extern "C" __global__ void serve_jobs(const Job* __restrict__ jobs, Results* results) {
    const Job& job = jobs[blockIdx.y];
    switch (job.itemsize) {
        case 1: return serve<unsigned char>(job, results[blockIdx.y]);
        case 2: return serve<unsigned short>(job, results[blockIdx.y]);
        case 4: return serve<unsigned>(job, results[blockIdx.y]);
        default: return serve<u64>(job, results[blockIdx.y]);
    }
}
