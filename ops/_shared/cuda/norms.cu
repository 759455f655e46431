// Layer norm and batch norm. T is the type of x, and P that of weight and bias. A null pointer leaves out
// the tensor, and whatever only it needs.
#include "groups.cuh"

// y and dy are never in the same kernel.
enum Operand { X, Y, DY = Y, DX, PARAMETER, STATISTIC };

template <class P>
INLINE Wide<P> parameter(const P* values, Offsets at, Wide<P> absent) {
    return values ? widen(values[at[PARAMETER]]) : absent;
}

// With `measures` false, the running statistics stand in for the group's own.
template <class T, class P>
__global__ void __launch_bounds__(MOST_THREADS)
    norm_forward(Grouping grouping, const T* x, T* y, const P* weight, const P* bias, Wide<T>* saved_mean,
                 Wide<T>* saved_rstd, const Wide<T>* running_mean, const Wide<T>* running_var,
                 Wide<T>* new_running_mean, Wide<T>* new_running_var, double epsilon, double momentum,
                 bool measures, bool centred) {
    using Float = Wide<T>;
    each_group(grouping, [&](const Group& group) {
        const Float count = group.members.count;
        const int64 own = group.start[STATISTIC];
        Float mean = 0, variance = 0;
        if (measures) {
            if (centred) mean = group.sum([&](Offsets at) { return widen(x[at[X]]); }) / count;
            const Float squares = group.sum([&](Offsets at) {
                const Float deviation = widen(x[at[X]]) - mean;
                return deviation * deviation;
            });
            variance = squares / count;
        } else if (group.exists) {
            mean = running_mean[own];
            variance = running_var[own];
        }
        const Float rstd = 1 / sqrt(variance + Float(epsilon));
        group.each([&](Offsets at) {
            const Float normal = (widen(x[at[X]]) - mean) * rstd;
            y[at[Y]] = narrow<T>(normal * parameter(weight, at, 1) + parameter(bias, at, 0));
        });
        if (!group.leads()) return;
        if (saved_mean) saved_mean[own] = mean;
        if (saved_rstd) saved_rstd[own] = rstd;
        if (new_running_mean) {
            const Float kept = 1 - momentum, taken = momentum;
            new_running_mean[own] = kept * running_mean[own] + taken * mean;
            new_running_var[own] = kept * running_var[own] + taken * (variance * count / (count - 1));
        }
    });
}

template <class T>
INLINE Wide<T> standardised(const T* x, const Wide<T>* mean, const Wide<T>* rstd, Offsets at) {
    return (widen(x[at[X]]) - (mean ? mean[at[STATISTIC]] : 0)) * rstd[at[STATISTIC]];
}

// Its groups are those of forward.
template <class T, class P>
__global__ void __launch_bounds__(MOST_THREADS)
    norm_input_gradient(Grouping grouping, const T* x, const P* weight, const T* dy, const Wide<T>* mean,
                        const Wide<T>* rstd, T* dx) {
    using Float = Wide<T>;
    const auto weighted = [&](Offsets at) { return widen(dy[at[DY]]) * parameter(weight, at, 1); };
    const auto normal = [&](Offsets at) { return standardised(x, mean, rstd, at); };
    each_group(grouping, [&](const Group& group) {
        const Float count = group.members.count;
        const Float shift = mean ? group.sum(weighted) / count : 0;
        const Float slope = group.sum([&](Offsets at) { return weighted(at) * normal(at); }) / count;
        group.each([&](Offsets at) {
            dx[at[DX]] = narrow<T>(rstd[at[STATISTIC]] * (weighted(at) - shift - normal(at) * slope));
        });
    });
}

// Its groups are the elements that share a weight.
template <class T, class P>
__global__ void __launch_bounds__(MOST_THREADS)
    norm_parameter_gradients(Grouping grouping, const T* x, const T* dy, const Wide<T>* mean, const Wide<T>* rstd,
                             P* dweight, P* dbias) {
    const auto gradient = [&](Offsets at) { return widen(dy[at[DY]]); };
    each_group(grouping, [&](const Group& group) {
        const auto scaled = [&](Offsets at) { return gradient(at) * standardised(x, mean, rstd, at); };
        const auto of_weight = dweight ? group.sum(scaled) : 0;
        const auto of_bias = dbias ? group.sum(gradient) : 0;
        if (!group.leads()) return;
        if (dweight) dweight[group.start[PARAMETER]] = narrow<P>(of_weight);
        if (dbias) dbias[group.start[PARAMETER]] = narrow<P>(of_bias);
    });
}

// All three gradients, where the statistics are given. Its groups are the elements that share a weight.
template <class T, class P>
__global__ void __launch_bounds__(MOST_THREADS)
    norm_fixed_backward(Grouping grouping, const T* x, const P* weight, const Wide<T>* mean, const Wide<T>* variance,
                        const T* dy, T* dx, P* dweight, P* dbias, double epsilon) {
    using Float = Wide<T>;
    const auto gradient = [&](Offsets at) { return widen(dy[at[DY]]); };
    each_group(grouping, [&](const Group& group) {
        const int64 own = group.start[STATISTIC];
        const Float rstd = group.exists ? 1 / sqrt(variance[own] + Float(epsilon)) : 0;
        group.each([&](Offsets at) { dx[at[DX]] = narrow<T>(gradient(at) * parameter(weight, at, 1) * rstd); });
        const auto scaled = [&](Offsets at) { return gradient(at) * ((widen(x[at[X]]) - mean[own]) * rstd); };
        const Float of_weight = group.sum(scaled), of_bias = group.sum(gradient);
        if (!group.leads()) return;
        dweight[group.start[PARAMETER]] = narrow<P>(of_weight);
        dbias[group.start[PARAMETER]] = narrow<P>(of_bias);
    });
}
