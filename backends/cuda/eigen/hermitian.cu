// Householder reduction to tridiagonal form in one launch, on one triangle of the matrix.
//
// Rows and columns are counted from the last one, which is the last to be finished, and are dealt
// out to the classes in turn. A thread block keeps the tile of one pair of classes, in shared
// memory as far as that goes, and only those classes' entries of each vector. With x the tail of
// the present column, and e the unit vector of its head, a step has three phases:
//
//   Tile::update   A = A - v w^H - w v^H for the last reflector, and the tile's terms of A x
//   the exchange   gathers A x and A e, while one warp finds the reflector and another x^H A x
//   finish_column  v = e + scale x,  w = tau A v + shift v,  and the next x
//
// Every thread block waits for every tile's term of x^H A x, which keeps them within a step of one
// another. A step is bound by the latency of its instructions, so each thread works out its
// addresses once.
#include "backends/cuda/eigen/exchange.cuh"
#include "backends/cuda/eigen/tile.cuh"

namespace ketla {
namespace {

constexpr int most_classes = 15;
constexpr int64_t static_bytes = 512;

// More classes than give tiles of this side would gain little, and leave less for other streams.
constexpr int usual_side = 64;

__host__ __device__ constexpr int tiles_of(int classes) {
    return classes * (classes + 1) / 2;
}

// A row or column has a message from each class, with that tile's term of A x, and then one with
// its entry of A e. Those of 32 neighbours are interleaved.
constexpr int terms = most_classes + 1;
constexpr int quadratics_per_lane = (tiles_of(most_classes) + warp_threads - 1) / warp_threads;

template <typename V>
struct Job {
    V *a, *tau;
    double *d, *e;
    int64_t leading;
    int order, classes, side, resident;
    V *overflow; // the tiles' columns that are not resident
    Packet<V::parts> *places;
    int chunks; // of 32 rows in a tile

    // These give places in an even step. The tails are each class's term of |x|^2, and the head.
    static constexpr int tails = 0, quadratics = warp_threads;

    __host__ __device__ int term(int of_class, int line, int number) const {
        int chunk = of_class * chunks + line / warp_threads;
        return (1 + quadratics_per_lane + chunk * terms + number) * warp_threads +
               line % warp_threads;
    }

    __host__ __device__ int places_per_step() const {
        return term(classes, 0, 0);
    }
};

template <typename V>
struct Scalars {
    double quadratics[Tile<V>::warps];
    V head, scale, tau;
    double quadratic;                 // x^H A x
    typename V::Wide product, corner; // e^H A x and e^H A e
};

template <typename V>
struct Block {
    using Real = typename V::Real;
    using Wide = typename V::Wide;
    using Place = Packet<V::parts>;
    // These warps take turns at 32 rows and 32 columns. The last two find the scalars.
    static constexpr int line_warps = Tile<V>::warps - 2;
    static constexpr int lines_at_once = line_warps / 2 * warp_threads;

    const Job<V> &job;
    Scalars<V> &shared;
    Tile<V> tile;
    int lane, warp, row_class, column_class;
    // This thread's first line: whether it is a row, its class and the tile's other one, its number
    // in the tile, and where its entries and its messages are.
    bool has_rows;
    int own_class, other_class, own_line, own_place;
    typename Tile<V>::Line *own_lines;
    unsigned expected; // a bit for each of its terms
    // The step, with its places, and the class and line of its head.
    int step, head_class, head;
    Place *places;

    __device__ Block(const Job<V> &job, Scalars<V> &shared, V *memory)
        : job(job), shared(shared),
          tile(job.side, job.resident, memory, shared.quadratics,
               job.overflow + int64_t{blockIdx.x} * (job.side - job.resident) * job.side),
          lane(static_cast<int>(threadIdx.x % warp_threads)),
          warp(static_cast<int>(threadIdx.x / warp_threads)), row_class(0), step(0),
          head_class((job.order - 1) % job.classes), head((job.order - 1) / job.classes),
          places(job.places) {
        while (tiles_of(row_class + 1) <= static_cast<int>(blockIdx.x)) {
            row_class++;
        }
        column_class = static_cast<int>(blockIdx.x) - tiles_of(row_class);
        has_rows = warp % 2 == 0;
        own_class = kept(has_rows ? row_class : column_class);
        other_class = kept(has_rows ? column_class : row_class);
        own_line = kept(warp / 2 * warp_threads + lane);
        own_place = kept(job.term(own_class, own_line, 0));
        own_lines = tile.lines + kept(has_rows ? 0 : job.side);
        expected = kept(((1 << job.classes) - 1) | 1 << most_classes);
    }

    // The compiler cannot see through this, so it keeps the value instead of finding it again.
    __device__ int kept(int value) const {
        return __shfl_sync(whole_warp, value, lane);
    }

    __device__ void advance() {
        step++;
        places = job.places + (step & 1) * job.places_per_step();
        head -= head_class == 0;
        head_class = (head_class == 0 ? job.classes : head_class) - 1;
    }

    // Returns how many of a class's lines are not finished, with the head among them.
    __device__ int live(int of_class) const {
        return head + (of_class <= head_class);
    }

    __device__ bool is_diagonal() const {
        return row_class == column_class;
    }

    // Returns a line's row or column in the matrix.
    __device__ int number_of(int of_class, int line) const {
        return job.order - 1 - (of_class + line * job.classes);
    }

    __device__ void load() const {
        for (int j = warp; j < job.side; j += tile.warps) {
            for (int i = lane; i < job.side; i += warp_threads) {
                int row = number_of(row_class, i), col = number_of(column_class, j);
                tile.at(i, j) = min(row, col) >= 0 ? job.a[row + col * job.leading] : V{};
            }
        }
        if (threadIdx.x == 0) {
            shared.head = {};
        }
    }

    __device__ void send_tail() const {
        double tail = 0;
#pragma unroll 1
        for (int i = lane; i < live(row_class); i += warp_threads) {
            tail += tile.lines[i].x.widened().square();
        }
        tail = sum_over_lanes(tail, 1, warp_threads);
        if (lane == 0) {
            places[job.tails + row_class].send(step, Wide::from({tail, 0}));
        }
        if (lane == 0 && row_class == head_class) {
            places[job.tails + most_classes].send(step, shared.head.widened());
        }
    }

    // Calls body(line, its first message) for this thread's live lines.
    template <typename Body>
    __device__ void for_own_lines(Body body) const {
        Place *place = places + own_place;
#pragma unroll 1
        for (int line = own_line; line < live(own_class); line += lines_at_once) {
            body(line, place);
            place += lines_at_once * terms;
        }
    }

    // The rows of a diagonal tile speak for its columns too.
    __device__ void send_products() const {
        if (!has_rows && is_diagonal()) {
            return;
        }
        for_own_lines([&](int line, Place *place) {
            V sum = has_rows                ? tile.row_sum(line)
                    : live(other_class) > 0 ? tile.column_sums[line]
                                            : V{};
            place[other_class * warp_threads].send(step, sum.widened());
            if (other_class == head_class) {
                V entry = has_rows ? tile.at(line, head) : tile.at(head, line).conjugate();
                place[most_classes * warp_threads].send(step, entry.widened());
            }
        });
    }

    // w = A x and v = A e.
    __device__ void receive_products() const {
        const Place *place = places + own_place;
#pragma unroll 1
        for (int line = own_line; line - lane < live(own_class); line += lines_at_once) {
            bool is_live = line < live(own_class);
            Place got[terms];
            receive(step, is_live ? expected : 0, got,
                    [=](int k) { return place + k * warp_threads; });
            if (is_live) {
                own_lines[line].w =
                    V::rounded(sum_of_terms<most_classes>([&](int k) { return got[k].value(); }));
                own_lines[line].v = V::rounded(got[most_classes].value());
            }
            place += lines_at_once * terms;
        }
    }

    __device__ void find_reflector() const {
        Place got[1];
        receive(step, expected >> lane & 1, got, [&](int) { return places + job.tails + lane; });
        Wide value = got[0].value();
        double tail = sum_over_lanes(lane < most_classes ? value.part[0] : 0, 1, terms);
        if (lane != most_classes) {
            return;
        }
        Reflector<V> h(V::rounded(value), static_cast<Real>(tail));
        shared.scale = h.scale;
        shared.tau = h.tau;
        if (blockIdx.x == 0 && step > 0) {
            job.e[step - 1] = h.head.part[0];
            job.tau[step - 1] = h.tau;
        }
    }

    __device__ void find_quadratic() const {
        double own = tile.quadratic() * (is_diagonal() ? 1 : 2);
        if (lane == 0) {
            places[job.quadratics + blockIdx.x].send(step, Wide::from({own, 0}));
        }
        constexpr int last = quadratics_per_lane;
        const Place *quadratics = places + job.quadratics + lane;
        const Place *term = places + job.term(head_class, head, lane % terms);
        unsigned tiles = (gridDim.x + warp_threads - 1 - lane) / warp_threads;
        Place got[last + 1];
        receive(step, ((1U << tiles) - 1) | (expected >> lane & 1) << last, got,
                [=](int k) { return k < last ? quadratics + k * warp_threads : term; });
        double quadratic = sum_of_terms<last>([&](int k) { return got[k].value().part[0]; });
        quadratic = sum_over_lanes(quadratic, 1, warp_threads);
        Wide product = sum_over_lanes(lane < most_classes ? got[last].value() : Wide{}, 1, terms);
        if (lane == most_classes) {
            shared.quadratic = quadratic;
            shared.product = product;
            shared.corner = Wide::from({got[last].value().part[0], 0});
        }
    }

    // shift = -|tau|^2 v^H A v / 2, and the pivot is w's entry at the head.
    __device__ void finish_column() const {
        for_own_lines([&](int line, const Place *) {
            V scale = shared.scale, tau = shared.tau;
            Wide term = shared.product * scale.widened();
            double quadratic = shared.corner.part[0] + 2 * term.part[0] +
                               scale.widened().square() * shared.quadratic;
            Real shift = -tau.square() / 2 * static_cast<Real>(quadratic);
            V pivot = V::from({shift, 0}).plus_product(tau, V::rounded(shared.corner + term));

            auto [first, product, x] = own_lines[line];
            V v = x * scale;
            V w = (v * shift).plus_product(tau, first.plus_product(product, scale));
            x = (first - w).plus_product(v, -pivot.conjugate());
            int below = number_of(own_class, line) - step;
            own_lines[line] = {below > 0 ? v : V{}, below > 0 ? w : V{}, below > 1 ? x : V{}};
            if (is_diagonal()) {
                store(line, below, v, x, pivot.part[0]);
            }
        });
    }

    __device__ void store(int line, int below, V v, V x, Real pivot) const {
        if (has_rows && below == 0) {
            job.d[step] = tile.at(line, line).part[0] - 2 * pivot;
        } else if (has_rows && below == 1) {
            shared.head = x;
        } else if (!has_rows && below > 0 && step > 0) {
            job.a[step + below + (step - 1) * job.leading] = v;
        }
    }
};

template <typename V>
__global__ void __launch_bounds__(Tile<V>::warps *warp_threads, 1)
    hermitian_kernel(const Job<V> job) {
    extern __shared__ double2 memory[];
    __shared__ Scalars<V> shared;
    static_assert(sizeof shared <= static_bytes);
    Block<V> block(job, shared, reinterpret_cast<V *>(memory));
    block.load();
    for (; block.step < job.order; block.advance()) {
        __syncthreads();
        if (block.is_diagonal() && block.warp == block.line_warps + 1) {
            block.send_tail();
        }
        block.tile.update(block.live(block.row_class), block.live(block.column_class));
        __syncthreads();
        if (block.warp < block.line_warps) {
            block.send_products();
            block.receive_products();
        } else if (block.warp == block.line_warps) {
            block.find_reflector();
        } else {
            block.find_quadratic();
        }
        __syncthreads();
        if (block.warp < block.line_warps) {
            block.finish_column();
        }
    }
}

template <typename V>
bool reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t) {
    constexpr int group = Tile<V>::group;
    int classes = static_cast<int>(kt_min(divide_up(a.rows, usual_side), most_classes));
    while (tiles_of(classes) > cuda_processors(lane)) {
        classes--;
    }
    int64_t side = divide_up(a.rows, classes * group) * group;
    int64_t column_bytes = side * sizeof(V);
    int64_t room = (cuda_shared_bytes(lane) - static_bytes) / column_bytes - Tile<V>::vectors;
    allow_shared_memory(lane, hermitian_kernel<V>, static_bytes);
    if (room < 0) {
        return false;
    }
    int64_t resident = kt_min(side, room / group * group);
    double *d = static_cast<double *>(t.data);
    Job<V> job = {static_cast<V *>(a.data),
                  static_cast<V *>(tau.data),
                  d,
                  d + kt_leading(t),
                  kt_leading(a),
                  static_cast<int>(a.rows),
                  classes,
                  static_cast<int>(side),
                  static_cast<int>(resident),
                  take<V>(lane, kt_max(tiles_of(classes) * (side - resident) * side, 1)),
                  nullptr,
                  static_cast<int>(divide_up(side, warp_threads))};
    job.places = take_places<V::parts>(lane, 2 * job.places_per_step());
    Grid grid = {tiles_of(classes), 1, (Tile<V>::vectors + resident) * column_bytes};
    return job.places != nullptr &&
           launch_together(lane, hermitian_kernel<V>, grid, Tile<V>::warps * warp_threads, job);
}

} // namespace
} // namespace ketla

bool cuda_reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t) {
    bool done = false;
    ketla::with_value(a.dtype, [&](auto value) {
        done = ketla::reflect_hermitian<decltype(value)>(lane, a, tau, t);
    });
    return done;
}
