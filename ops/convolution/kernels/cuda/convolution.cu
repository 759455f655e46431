// Convolution and both gradients for any config. Every kernel loops, so any grid covers any size, and each
// output or partial sum has one writer, so results repeat to the bit.
#include "contraction.cuh"

constexpr int SIDE = 16, THREADS = SIDE * SIDE, EACH = 4, TILE = SIDE * EACH, SLAB = 16;

// Only forward has a bias, and there a column is a filter.
template <class T>
INLINE T finished(Wide<T> sum, const T* bias, int64 filter) {
    return narrow<T>(bias ? sum + widen(bias[filter]) : sum);
}

// A block computes TILE rows by TILE columns, from slabs of depth that it unfolds into shared memory.
template <class T>
__global__ void __launch_bounds__(THREADS)
tiled(const T* __restrict__ data, const T* __restrict__ filter, const T* __restrict__ bias, T* __restrict__ out,
      Wide<T>* __restrict__ partial, Contraction p) {
    __shared__ Place rows[TILE], terms[THREADS];
    __shared__ Wide<T> data_slab[SLAB][TILE + 1], filter_slab[SLAB][TILE + 1];
    const int thread = threadIdx.x;
    const int own_row = p.out_along_columns ? thread / SIDE : thread % SIDE;
    const int own_column = p.out_along_columns ? thread % SIDE : thread / SIDE;
    const int64 row_tiles = (p.rows.count + TILE - 1) / TILE, column_tiles = (p.columns + TILE - 1) / TILE;
    const int64 share = (p.depth.count + p.splits - 1) / p.splits;

    for (int64 job = blockIdx.x; job < column_tiles * row_tiles * p.groups * p.splits; job += gridDim.x) {
        int64 split = job;
        const int64 first_column = take_digit(split, column_tiles) * TILE;
        const int64 first_row = take_digit(split, row_tiles) * TILE;
        const int64 group = take_digit(split, p.groups);
        const int64 end = min((split + 1) * share, p.depth.count);
        const int row_count = min(p.rows.count - first_row, int64(TILE));
        const int column_count = min(p.columns - first_column, int64(TILE));
        const int64 data_start = group * p.group_stride.data;
        const int64 filter_start = group * p.group_stride.filter + first_column * p.column_stride.filter;
        Wide<T> sums[EACH][EACH] = {};

        __syncthreads();  // The job before has finished with `rows`.
        if (thread < row_count) rows[thread] = p.rows.place(first_row + thread);
        __syncthreads();
        for (int64 first = split * share; first < end; first += THREADS) {
            const int term_count = min(end - first, int64(THREADS));
            if (thread < term_count) terms[thread] = p.depth.place(first + thread);
            for (int slab = 0; slab < term_count; slab += SLAB) {
                __syncthreads();  // `terms` is written, and the slab before has been multiplied.
#pragma unroll
                for (int pass = 0; pass < SLAB * TILE / THREADS; ++pass) {
                    const int cell = thread + pass * THREADS;
                    int k = p.data_along_depth ? cell % SLAB : cell / TILE;
                    const int i = p.data_along_depth ? cell / SLAB : cell % TILE;
                    const bool real = slab + k < term_count && i < row_count && p.is_inside(rows[i], terms[slab + k]);
                    data_slab[k][i] = real ? widen(data[data_start + rows[i].data + terms[slab + k].data]) : 0;

                    k = p.filter_along_depth ? cell % SLAB : cell / TILE;
                    const int j = p.filter_along_depth ? cell / SLAB : cell % TILE;
                    const int64 column = filter_start + j * p.column_stride.filter;
                    const bool present = slab + k < term_count && j < column_count;
                    filter_slab[k][j] = present ? widen(filter[column + terms[slab + k].other]) : 0;
                }
                __syncthreads();  // The slab is whole, and nobody reads `terms` until the next barrier.
#pragma unroll
                for (int k = 0; k < SLAB; ++k)
#pragma unroll
                    for (int i = 0; i < EACH; ++i)
#pragma unroll
                        for (int j = 0; j < EACH; ++j)
                            sums[i][j] += data_slab[k][own_row + i * SIDE] * filter_slab[k][own_column + j * SIDE];
            }
        }
#pragma unroll
        for (int i = 0; i < EACH; ++i)
#pragma unroll
            for (int j = 0; j < EACH; ++j) {
                const int row = own_row + i * SIDE, column = own_column + j * SIDE;
                if (row >= row_count || column >= column_count) continue;
                if (partial)
                    partial[p.partial_offset(split, group, first_column + column, first_row + row)] = sums[i][j];
                else
                    out[p.out_offset(group, first_column + column, rows[row])] =
                        finished(sums[i][j], bias, group * p.columns + first_column + column);
            }
    }
}

// For groups too narrow to fill a tile, as in depthwise convolution: a thread for each sum. Splits interleave
// along the depth, so that threads which differ only in theirs read neighbours.
template <class T>
__global__ void direct(const T* __restrict__ data, const T* __restrict__ filter, const T* __restrict__ bias,
                       T* __restrict__ out, Wide<T>* __restrict__ partial, Contraction p) {
    const int64 threads = int64(gridDim.x) * blockDim.x;
    for (int64 job = int64(blockIdx.x) * blockDim.x + threadIdx.x; job < p.elements() * p.splits; job += threads) {
        int64 rest = job;
        int64 column = p.out_along_columns ? take_digit(rest, p.columns) : 0;
        int64 group = p.data_along_groups ? take_digit(rest, p.groups) : 0;
        const int64 split = take_digit(rest, p.splits), number = take_digit(rest, p.rows.count);
        if (!p.out_along_columns) column = take_digit(rest, p.columns);
        group += rest;

        const Place row = p.rows.place(number);
        const int64 data_start = group * p.group_stride.data + row.data;
        const int64 filter_start = group * p.group_stride.filter + column * p.column_stride.filter;
        Wide<T> sum = 0;
        for (int64 k = split; k < p.depth.count; k += p.splits) {
            const Place term = p.depth.place(k);
            if (p.is_inside(row, term)) sum += widen(data[data_start + term.data]) * widen(filter[filter_start + term.other]);
        }
        if (partial)
            partial[p.partial_offset(split, group, column, number)] = sum;
        else
            out[p.out_offset(group, column, row)] = finished(sum, bias, group * p.columns + column);
    }
}

template <class T>
__global__ void add_partials(const Wide<T>* __restrict__ partial, const T* __restrict__ bias, T* __restrict__ out,
                             Contraction p) {
    const int64 threads = int64(gridDim.x) * blockDim.x;
    for (int64 element = int64(blockIdx.x) * blockDim.x + threadIdx.x; element < p.elements(); element += threads) {
        Wide<T> sum = 0;
        for (int64 split = 0; split < p.splits; ++split) sum += partial[split * p.elements() + element];
        int64 group = element;
        const int64 row = take_digit(group, p.rows.count), column = take_digit(group, p.columns);
        out[p.out_offset(group, column, p.rows.place(row))] = finished(sum, bias, group * p.columns + column);
    }
}
