// Sums and Kronecker products. Each entry finds its own place, so long rows cost no more than many.
#include "backends/cuda/sparse/view.cuh"

namespace ketla {

// Where an entry of one matrix is, or would be, in another.
struct Match {
    int64_t col, position;
    bool present;

    __device__ Match(const Sparse &own, int64_t entry, const Sparse &other) {
        int64_t row = own.row_of(entry);
        int64_t end = other.offsets[row + 1];
        col = own.col_indices[entry];
        position = search(other.col_indices, other.offsets[row], end, col);
        present = position < end && other.col_indices[position] == col;
    }
};

// extra[q] is the number of b's entries before q that a lacks.
template <typename V>
void add(kt_lane *lane, ketla_scalar alpha, Sparse a, ketla_scalar beta, Sparse b,
         const int64_t *extra, Sparse c) {
    for_each(lane, c.rows + 1,
             [=] __device__(int64_t i) { c.offsets.set(i, a.offsets[i] + extra[b.offsets[i]]); });
    for_each(lane, a.count, [=] __device__(int64_t p) {
        Match match(a, p, b);
        V x = a.at<V>(p).scaled(alpha);
        int64_t place = p + extra[match.position];
        c.col_indices.set(place, match.col);
        c.at<V>(place) = match.present ? x + b.at<V>(match.position).scaled(beta) : x;
    });
    for_each(lane, b.count, [=] __device__(int64_t q) {
        if (extra[q] != extra[q + 1]) {
            Match match(b, q, a);
            c.col_indices.set(match.position + extra[q], match.col);
            c.at<V>(match.position + extra[q]) = b.at<V>(q).scaled(beta);
        }
    });
}

// Row i of a, which starts at `first` and has n entries, owns n * b.count entries from
// first * b.count; among those, a row of b that starts at q owns the ones from n * q.
template <typename V>
void kron(kt_lane *lane, Sparse a, Sparse b, Sparse c) {
    for_each(lane, c.rows + 1, [=] __device__(int64_t row) {
        int64_t first = a.offsets[row / b.rows];
        int64_t length = row < c.rows ? a.offsets[row / b.rows + 1] - first : 0;
        c.offsets.set(row, first * b.count + length * b.offsets[row % b.rows]);
    });
    for_each(lane, c.count, [=] __device__(int64_t place) {
        int64_t i = a.row_of(place / b.count);
        int64_t first = a.offsets[i];
        int64_t length = a.offsets[i + 1] - first;
        int64_t within = place - first * b.count;
        int64_t k = b.row_of(within / length);
        int64_t start = b.offsets[k];
        int64_t width = b.offsets[k + 1] - start;
        within -= length * start;
        int64_t p = first + within / width;
        int64_t q = start + within % width;
        c.col_indices.set(place, a.col_indices[p] * b.cols + b.col_indices[q]);
        c.at<V>(place) = a.at<V>(p) * b.at<V>(q);
    });
}

} // namespace ketla

using namespace ketla;

int64_t cuda_count_sum(kt_lane *lane, ketla_sparse a, ketla_sparse b, int64_t *notes) {
    Sparse left = a, right = b;
    for_each(lane, b.count,
             [=] __device__(int64_t q) { notes[q] = !Match(right, q, left).present; });
    accumulate(lane, notes, b.count);
    return a.count + fetch(lane, notes + b.count);
}

void cuda_add(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_scalar beta, ketla_sparse b,
              const int64_t *notes, ketla_sparse c) {
    with_value(c.dtype,
               [&](auto value) { add<decltype(value)>(lane, alpha, a, beta, b, notes, c); });
}

void cuda_kron(kt_lane *lane, ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    with_value(c.dtype, [&](auto value) { kron<decltype(value)>(lane, a, b, c); });
}
