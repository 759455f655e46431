// A group is one filter's elements of dy.
#include "../../../_shared/cuda/groups.cuh"

enum Operand { DY, DBIAS };

template <class T>
__global__ void __launch_bounds__(MOST_THREADS) bias_gradient(Grouping grouping, const T* dy, T* dbias) {
    each_group(grouping, [&](const Group& group) {
        const Wide<T> sum = group.sum([&](Offsets at) { return widen(dy[at[DY]]); });
        if (group.leads()) dbias[group.start[DBIAS]] = narrow<T>(sum);
    });
}
