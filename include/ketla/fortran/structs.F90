! The constants and structs of the C headers, which say what each one means. Each struct starts as
! its _INIT macro would leave it. Indices in them count from 0, as in C. The size is private, so
! that a constructor needs keywords: ketla_truncation(16) would otherwise set it, and cut nothing.
module ketla_impl_structs
    use, intrinsic :: iso_c_binding, only: c_double, c_funptr, c_int32_t, c_int64_t, c_intptr_t, &
        c_null_funptr, c_null_ptr, c_ptr
    implicit none
    private :: c_double, c_funptr, c_int32_t, c_int64_t, c_intptr_t, c_null_funptr, c_null_ptr, &
        c_ptr

    ! The sizes below are those with 64-bit pointers. With others, this division stops the compiler.
    integer, parameter, private :: has_wide_pointers = 1 / merge(1, 0, c_intptr_t == c_int64_t)

    integer(c_int32_t), parameter :: KETLA_OK = 0
    integer(c_int32_t), parameter :: KETLA_ERROR_ARGUMENT = 1
    integer(c_int32_t), parameter :: KETLA_ERROR_NONFINITE = 2
    integer(c_int32_t), parameter :: KETLA_ERROR_MEMORY = 3
    integer(c_int32_t), parameter :: KETLA_ERROR_UNAVAILABLE = 4
    integer(c_int32_t), parameter :: KETLA_ERROR_SINGULAR = 5
    integer(c_int32_t), parameter :: KETLA_ERROR_NOT_DEFINITE = 6
    integer(c_int32_t), parameter :: KETLA_ERROR_NO_CONVERGENCE = 7
    integer(c_int32_t), parameter :: KETLA_ERROR_CAPACITY = 8
    integer(c_int32_t), parameter :: KETLA_ERROR_OVERFLOW = 9
    integer(c_int32_t), parameter :: KETLA_ERROR_CANCELLED = 10
    integer(c_int32_t), parameter :: KETLA_ERROR_BACKEND = 11
    integer(c_int32_t), parameter :: KETLA_ERROR_FILE = 12
    integer(c_int32_t), parameter :: KETLA_ERROR_NO_DERIVATIVE = 13

    integer(c_int32_t), parameter :: KETLA_F32 = 1
    integer(c_int32_t), parameter :: KETLA_F64 = 2
    integer(c_int32_t), parameter :: KETLA_C64 = 3
    integer(c_int32_t), parameter :: KETLA_C128 = 4

    integer(c_int32_t), parameter :: KETLA_HOST = 0
    integer(c_int32_t), parameter :: KETLA_DEVICE = 1

    integer(c_int32_t), parameter :: KETLA_LOWER = 0
    integer(c_int32_t), parameter :: KETLA_UPPER = 1

    integer(c_int32_t), parameter :: KETLA_ALGORITHM_AUTO = 0
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_VENDOR = 1
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_HOUSEHOLDER = 2
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_CHOLESKY = 3
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_GRAM = 4
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_RANDOMIZED = 5
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_BIDIAGONAL = 6
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_LU = 7
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_GUSTAVSON = 8
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_BISECTION = 9
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_DIVIDE = 10
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_TWO_STAGE = 11
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_RAGGED = 12
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_ONE_STAGE = 13
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_LANCZOS = 14
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_ARNOLDI = 15
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_PADE = 16
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_TAYLOR = 17
    integer(c_int32_t), parameter :: KETLA_ALGORITHM_SUBSPACE = 18

    integer(c_int32_t), parameter :: KETLA_RENORMALIZE_NONE = 0
    integer(c_int32_t), parameter :: KETLA_RENORMALIZE_UNIT = 1
    integer(c_int32_t), parameter :: KETLA_RENORMALIZE_PRESERVE = 2

    integer(c_int32_t), parameter :: KETLA_ABSORB_NONE = 0
    integer(c_int32_t), parameter :: KETLA_ABSORB_LEFT = 1
    integer(c_int32_t), parameter :: KETLA_ABSORB_RIGHT = 2
    integer(c_int32_t), parameter :: KETLA_ABSORB_BOTH = 3

    integer(c_int32_t), parameter :: KETLA_TRUNCATE_BY_VALUE = 0
    integer(c_int32_t), parameter :: KETLA_TRUNCATE_BY_MODULUS = 1

    integer(c_int32_t), parameter :: KETLA_START_RIGHT = 0
    integer(c_int32_t), parameter :: KETLA_START_LEFT = 1

    integer(c_int32_t), parameter :: KETLA_SUBSET_ALL = 0
    integer(c_int32_t), parameter :: KETLA_SUBSET_INDEX = 1
    integer(c_int32_t), parameter :: KETLA_SUBSET_RANGE = 2

    type, bind(c) :: ketla_scalar
        real(c_double) :: re = 0
        real(c_double) :: im = 0
    end type

    type, bind(c) :: ketla_matrix
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: rows = 0
        integer(c_int64_t) :: cols = 0
        integer(c_int64_t) :: row_stride = 0
        integer(c_int64_t) :: col_stride = 0
        integer(c_int32_t) :: dtype = 0
        integer(c_int32_t) :: space = 0
        integer(c_int32_t) :: device = 0
        integer(c_int32_t) :: flags = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    type, bind(c) :: ketla_tensor
        type(c_ptr) :: data = c_null_ptr
        type(c_ptr) :: shape = c_null_ptr
        type(c_ptr) :: strides = c_null_ptr
        integer(c_int64_t) :: modes = 0
        integer(c_int32_t) :: dtype = 0
        integer(c_int32_t) :: space = 0
        integer(c_int32_t) :: device = 0
        integer(c_int32_t) :: flags = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    type, bind(c) :: ketla_ragged_product
        type(ketla_matrix) :: a
        type(ketla_matrix) :: b
        type(ketla_scalar) :: alpha
        integer(c_int64_t) :: target = 0
        integer(c_int64_t) :: reserved = 0
    end type

    type, bind(c) :: ketla_context_options
        integer(c_int64_t), private :: size = 72
        integer(c_int64_t) :: scratch_limit = 0
        integer(c_int32_t) :: threads = 0
        integer(c_int32_t) :: borrow_stream = 0
        type(c_ptr) :: stream = c_null_ptr
        type(c_ptr) :: user = c_null_ptr
        type(c_funptr) :: allocate = c_null_funptr
        type(c_funptr) :: release = c_null_funptr
        type(c_funptr) :: log = c_null_funptr
        type(c_funptr) :: progress = c_null_funptr
    end type

    type, bind(c) :: ketla_context_info
        integer(c_int64_t), private :: size = 88
        type(c_ptr) :: backend = c_null_ptr
        type(c_ptr) :: device_name = c_null_ptr
        type(c_ptr) :: libraries = c_null_ptr
        type(c_ptr) :: stream = c_null_ptr
        integer(c_int32_t) :: space = 0
        integer(c_int32_t) :: device = 0
        integer(c_int32_t) :: device_count = 0
        integer(c_int32_t) :: threads = 0
        integer(c_int64_t) :: memory_bytes = 0
        integer(c_int64_t) :: scratch_bytes = 0
        integer(c_int32_t) :: dlpack_device_type = 0
        integer(c_int32_t) :: has_stream = 0
        integer(c_int32_t) :: can_capture = 0
        integer(c_int32_t) :: has_sparse = 0
    end type

    type, bind(c) :: ketla_report
        integer(c_int64_t), private :: size = 112
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: fell_back = 0
        integer(c_int64_t) :: rank = 0
        integer(c_int64_t) :: scratch_bytes = 0
        real(c_double) :: residual = 0
        real(c_double) :: discarded_weight = 0
        real(c_double) :: kept_norm = 0
        integer(c_int64_t) :: entries = 0
        integer(c_int64_t) :: products = 0
        real(c_double) :: smallest_pivot = 0
        real(c_double) :: backward_error = 0
        integer(c_int32_t) :: factored_on_host = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: steps = 0
        integer(c_int64_t) :: converged = 0
    end type

    type, bind(c) :: ketla_truncation
        integer(c_int64_t), private :: size = 80
        integer(c_int64_t) :: max_rank = 0
        integer(c_int64_t) :: min_rank = 0
        real(c_double) :: atol = 0
        real(c_double) :: rtol = 0
        real(c_double) :: discard = 0
        real(c_double) :: degeneracy = 0
        integer(c_int32_t) :: renormalize = 0
        integer(c_int32_t) :: absorb = 0
        type(c_ptr) :: spectrum = c_null_ptr
        integer(c_int32_t) :: by = 0
        integer(c_int32_t) :: reserved = 0
    end type

    type, bind(c) :: ketla_svd_options
        integer(c_int64_t), private :: size = 48
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: power_iterations = 0
        integer(c_int64_t) :: oversampling = 0
        integer(c_int64_t) :: seed = 0
        type(c_ptr) :: start = c_null_ptr
        integer(c_int32_t) :: start_side = 0
        integer(c_int32_t) :: approximate_steps = 0
    end type

    type, bind(c) :: ketla_eigh_options
        integer(c_int64_t), private :: size = 80
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: triangle = 0
        integer(c_int32_t) :: subset = 0
        integer(c_int32_t) :: overwrite = 0
        integer(c_int64_t) :: index_begin = 0
        integer(c_int64_t) :: index_end = 0
        real(c_double) :: range_low = 0
        real(c_double) :: range_high = 0
        type(c_ptr) :: spectrum = c_null_ptr
        type(c_ptr) :: start = c_null_ptr
        integer(c_int32_t) :: approximate_steps = 0
        integer(c_int32_t) :: reserved = 0
    end type

    type, bind(c) :: ketla_eig_options
        integer(c_int64_t), private :: size = 16
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: reserved = 0
    end type

    type, bind(c) :: ketla_qr_options
        integer(c_int64_t), private :: size = 16
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: reserved = 0
    end type

    type, bind(c) :: ketla_cholesky_options
        integer(c_int64_t), private :: size = 16
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: triangle = 0
    end type

    type, bind(c) :: ketla_solve_options
        integer(c_int64_t), private :: size = 24
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: allow_nearly_singular = 0
    end type

    type, bind(c) :: ketla_solve_triangular_options
        integer(c_int64_t), private :: size = 16
        integer(c_int32_t) :: triangle = 0
        integer(c_int32_t) :: unit_diagonal = 0
    end type

    type, bind(c) :: ketla_ragged_options
        integer(c_int64_t), private :: size = 72
        integer(c_int32_t) :: algorithm = 0
        integer(c_int32_t) :: triangle = 0
        type(c_ptr) :: weights = c_null_ptr
        type(c_ptr) :: min_ranks = c_null_ptr
        type(c_ptr) :: real_weights = c_null_ptr
        integer(c_int32_t) :: count_multiplets = 0
        integer(c_int32_t) :: final_cut = 0
        type(c_ptr) :: bond = c_null_ptr
        type(c_ptr) :: starts = c_null_ptr
        integer(c_int32_t) :: start_side = 0
        integer(c_int32_t) :: approximate_steps = 0
    end type

    type, bind(c) :: ketla_contract_options
        integer(c_int64_t), private :: size = 32
        integer(c_int64_t) :: max_entries = 0
        type(c_ptr) :: order = c_null_ptr
        type(c_ptr) :: bound = c_null_ptr
    end type
end module
