// Divide and conquer for an upper bidiagonal matrix (Gu and Eisenstat, 1995). As in
// eigen/divide.cuh, the way up finds the values, and the way down forms only the wanted vectors.
//
// The matrix gets a last column of zeros. A node is then a run of columns with the rows of all but
// the last, so it has a null vector, which it keeps in its last slot. The row between two halves
// joins them into
//
//   | z0  z1 ... zk |      The values are the roots of  1 + sum z^2 / (d^2 - sigma^2) = 0,
//   |     d1        |      with d0 = 0. A right vector has the entries z / (d^2 - sigma^2),
//   |        ...    |      and a left one has d times those, but -1 at the top.
//   |            dk |
//
// where z0 has the weight of both halves' null vectors, in the slot of the first.
#ifndef KETLA_BACKENDS_CUDA_JOINT_TREE_CUH
#define KETLA_BACKENDS_CUDA_JOINT_TREE_CUH

#include "backends/cuda/eigen/divide.cuh"
#include "backends/cuda/joint/tiles.cuh"

namespace ketla {

// The merges of a block at one height. Unlike a Level's, the offsets are those of the squares, and
// the slots that deflate are listed too, from each node's end.
struct Tree {
    Level level;
    double *left_inverse_norms;
    Pair *pairs, *kept; // by slot, with the value -1 for a null vector; and beside the poles
    Candidate *candidates;
    int *sorted_places; // in the last merge, by descending value

    __device__ Tree(const cuda_block &block, int height) {
        static_assert(2 * sizeof(Pair) + sizeof(Candidate) + sizeof(double) == CUDA_TREE_BYTES);
        static_assert(8 * sizeof(double) + sizeof(Rotation) == CUDA_HEIGHT_BYTES);
        int order = block.extents[CUDA_COLS] + 1;
        pairs = static_cast<Pair *>(block.tree);
        kept = pairs + order;
        candidates = reinterpret_cast<Candidate *>(kept + order);
        sorted_places = reinterpret_cast<int *>(candidates + order);
        auto *numbers =
            reinterpret_cast<double *>(static_cast<char *>(block.tree) +
                                       order * (CUDA_TREE_BYTES + height * CUDA_HEIGHT_BYTES));
        left_inverse_norms = numbers + 5 * order;
        level = {order,
                 block.heights - 1 - height,
                 reinterpret_cast<NodeCounts *>(numbers + 6 * order),
                 reinterpret_cast<Rotation *>(numbers + 8 * order),
                 reinterpret_cast<int *>(numbers + 7 * order),
                 numbers,
                 numbers + order,
                 numbers + 2 * order,
                 numbers + 3 * order,
                 numbers + 4 * order};
    }

    __device__ static double rho(int64_t) {
        return 1;
    }
};

struct Node {
    int number, start, middle, end;

    __device__ Node(const Level &level, int64_t position)
        : number(static_cast<int>(level.node_of(position))),
          start(static_cast<int>(level.start(number))),
          middle(static_cast<int>(level.middle(number))),
          end(static_cast<int>(level.start(number + 1))) {}

    __device__ bool has_halves() const {
        return end - start > 1;
    }
};

} // namespace ketla

#endif
