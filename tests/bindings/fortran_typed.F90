! The body of a module with the cases for the type ELEMENT, whose number is DTYPE.
    use checks
    implicit none
    private
    public :: run

    ELEMENT, parameter :: one = 1
    integer, parameter :: wp = kind(one)
    real(wp), parameter :: tolerance = 500 * epsilon(1.0_wp)
    integer :: draws

contains

    subroutine run(number)
        integer(c_int), intent(in) :: number

        draws = 0
        select case (number)
        case (1); call sections()
        case (2); call eigenproblems_and_solves()
        case (3); call truncation()
        case (4); call contractions()
        case (5); call tensor_factors()
        case (6); call ragged_batches()
        case (7); call resident_tensors()
        case default; call check(.false., "the case exists")
        end select
    end subroutine

    impure elemental subroutine draw(x)
        ELEMENT, intent(out) :: x

        draws = draws + 1
#ifdef IS_COMPLEX
        x = cmplx(sin(real(draws**2, wp)), cos(real(draws**2 + draws, wp)), wp)
#else
        x = sin(real(draws**2, wp))
#endif
    end subroutine

    elemental ELEMENT function conjugate(x)
        ELEMENT, intent(in) :: x

#ifdef IS_COMPLEX
        conjugate = conjg(x)
#else
        conjugate = x
#endif
    end function

    function adjoint(a)
        ELEMENT, intent(in) :: a(:, :)
        ELEMENT :: adjoint(size(a, 2), size(a, 1))

        adjoint = conjugate(transpose(a))
    end function

    function times(a, b)
        ELEMENT, intent(in) :: a(:, :), b(:, :)
        ELEMENT :: times(size(a, 1), size(b, 2))

        times = matmul(a, b)
    end function

    ! Returns u diag(s).
    function scaled(u, s)
        ELEMENT, intent(in) :: u(:, :)
        real(wp), intent(in) :: s(:)
        ELEMENT :: scaled(size(u, 1), size(u, 2))

        scaled = u * spread(s, 1, size(u, 1))
    end function

    subroutine check_same(actual, expected, claim)
        ELEMENT, intent(in) :: actual(:, :), expected(:, :)
        character(*), intent(in) :: claim

        call check(all(abs(actual - expected) <= tolerance * maxval(abs(expected))), claim)
    end subroutine

    subroutine sections()
        ELEMENT, target :: whole(-3:8, 0:9), cube(3, 5, 4)
        ELEMENT, pointer :: shifted(:, :)
        real(wp) :: none(0)

        call draw(whole)
        call draw(cube)
        shifted(7:, -2:) => whole(2:5, 1:7:2)
        call factor(whole)
        call factor(whole(0:4, 2:4))
        call factor(whole(8:-3:-3, 9:0:-2))
        call factor(transpose(whole(::2, 3:6)))
        call factor(whole([5, -1, 2], [7, 0]))
        call factor(whole(3:3, :))
        call factor(cube(2, :, 4:1:-1))
        call factor(shifted)
        call ketla_svd(context, whole(1:0, :), s=none)
        call ketla_svd(context, whole(:, 5:3), s=none)
    end subroutine

    ! The outputs are sections too, and what lies between their entries must stay.
    subroutine factor(a)
        ELEMENT, intent(in) :: a(:, :)
        ELEMENT :: left(2 * size(a, 1), minval(shape(a))), right(minval(shape(a)), size(a, 2))
        ELEMENT :: isometry(size(a, 1), size(a, 2)), positive(size(a, 2), size(a, 2))
        real(wp) :: s(minval(shape(a))), reversed(size(s))
        integer :: k, n

        k = size(s)
        n = size(a, 2)
        left = 7
        call ketla_svd(context, a, left(2::2, k:1:-1), s, right(:, n:1:-1))
        call check_same(times(scaled(left(2::2, k:1:-1), s), right(:, n:1:-1)), a, "a = u s vh")
        call ketla_svd(context, a, s=reversed(k:1:-1))
        call check(all(abs(reversed(k:1:-1) - s) <= tolerance * s(1)), "s is the same alone")
        call ketla_qr(context, a, left(2::2, :), right(k:1:-1, :))
        call check_same(times(left(2::2, :), right(k:1:-1, :)), a, "a = q r")
        call check(all(abs(right(:k - 1, 1)) <= 0), "r is upper triangular")
        call ketla_lq(context, a, left(2::2, :), right)
        call check_same(times(left(2::2, :), right), a, "a = l q")
        call check(all(abs(left(2, 2:)) <= 0), "l is lower triangular")
        call check(all(abs(left(1::2, :) - 7) <= 0), "the gaps of an output stay")
        call ketla_polar(context, a, isometry, positive)
        call check_same(times(isometry, positive), a, "a = u p")
    end subroutine

    subroutine eigenproblems_and_solves()
        ELEMENT :: a(5, 5), h(5, 5), b(5, 5), half(5, 5), v(5, 5), x(5, 2), y(5, 1)
        complex(wp) :: lambda(5), z(5, 5), general(5, 5)
        real(wp) :: w(5), lowest(2)
        type(ketla_report) :: report
        integer :: i

        call draw(a)
        h = a + adjoint(a)
        b = times(a, adjoint(a))
        half = h
        do i = 1, 5
            b(i, i) = b(i, i) + 3
            half(i + 1:, i) = 99
        end do
        call ketla_eigh(context, half, w, v, ketla_eigh_options(triangle=KETLA_UPPER), report)
        call check_same(times(h, v), scaled(v, w), "h v = v w from the upper triangle")
        call check(report%rank == 5 .and. report%algorithm /= KETLA_ALGORITHM_AUTO, "it reports")
        call ketla_eigh(context, h, lowest, &
                        options=ketla_eigh_options(subset=KETLA_SUBSET_INDEX, index_end=2))
        call check(all(abs(lowest - w(:2)) <= tolerance), "a subset has the lowest values")
        call ketla_eigh_generalized(context, h, b, w, v)
        call check_same(times(h, v), scaled(times(b, v), w), "h v = b v w")
        call ketla_eig(context, a, lambda, z)
        general = a
        call check(all(abs(matmul(general, z) - z * spread(lambda, 1, 5)) <= tolerance) .and. &
                   all(abs(sum(abs(z)**2, 1) - 1) <= tolerance), "a z = z lambda")

        call ketla_cholesky(context, b, v)
        call check_same(times(v, adjoint(v)), b, "b = l l^H")
        call ketla_solve_triangular(context, v, a(:, 4:5), x)
        call check_same(times(v, x), a(:, 4:5), "l x = b")
        call ketla_solve(context, b + a, a(2, :), y(:, 1))
        call check_same(times(b + a, y), transpose(a(2:2, :)), "a x = b for vectors")
    end subroutine

    subroutine truncation()
        real(wp), parameter :: values(4) = [8, 4, 2, 1]
        ELEMENT :: a(6, 4), q(6, 4), u(6, 3), vh(3, 4)
        real(wp) :: s(3)
        type(ketla_report) :: report
        integer :: status

        call draw(a)
        call ketla_qr(context, a, q)
        a = scaled(q, values)
        call ketla_svd_truncated(context, a, ketla_truncation(atol=3), u, s, vh, report=report)
        call check(report%rank == 2 .and. all(abs(s - [8, 4, 0]) <= 8 * tolerance) .and. &
                   abs(report%discarded_weight - 5 / 85.0_wp) <= tolerance, "two values are kept")
        call check_same(times(scaled(u, s), vh), scaled(q, values * [1, 1, 0, 0]), "they are best")
        call ketla_eigh_truncated(context, times(a, adjoint(a)), ketla_truncation(max_rank=1), s, u)
        call check_same(times(scaled(u, s), adjoint(u)), times(a(:, :1), adjoint(a(:, :1))), &
                        "the dominant pair is kept")
        call ketla_svd_truncated(context, a, ketla_truncation(), s=s, report=report, status=status)
        call check(status == KETLA_ERROR_CAPACITY .and. report%rank == 4, "the need is reported")
    end subroutine

    subroutine contractions()
        ELEMENT, target :: a(4, 6, 5), b(0:9, 2), c(4, 3, 4), expected(4, 3, 2), total, alpha
        ELEMENT, target :: chain(3, 3), square(3, 3)
        type(ketla_contract_plan) :: plan
        type(ketla_report) :: report
        integer :: i, j, l

        call draw(a)
        call draw(b)
        call draw(c)
        call draw(alpha)
        do concurrent(i=1:4, j=1:3, l=1:2)
            expected(i, j, l) = alpha * sum(a(5 - i, 2 * j, :) * b(9:1:-2, l)) + 2 * c(i, j, 2 * l)
        end do
        call ketla_contract(context, a(4:1:-1, 2::2, :), "ijk", b(9:1:-2, :), "kl  ", &
                            c(:, :, 2::2), "ijl", alpha, 2 * one)
        call check(all(abs(c(:, :, 2::2) - expected) <= 10 * tolerance), "c = alpha a b + beta c")
        call ketla_contract(context, b(:, 1), "i", b(9:0:-1, 2), "i", total, "")
        call check(abs(total - sum(b(:, 1) * b(9:0:-1, 2))) <= 10 * tolerance, "a scalar results")

        square = a(:3, :3, 5)
        associate (x => a(:3, :, 1), y => a(:3, :, 2))
            call ketla_einsum(context, "ij,kj,kl->il", [ketla_view_of(x), &
                ketla_conjugate(ketla_view_of(y)), ketla_view_of(square)], chain, report=report)
            call check_same(chain, times(times(x, adjoint(y)), square), "einsum takes three")
            call check(report%products > 0, "einsum reports")
        end associate

        call ketla_plan_einsum(context, "ij,jk->ik", &
                               [ketla_view_of(square), ketla_view_of(chain)], plan, bound=[1])
        square = 0
        do l = 1, 2
            call ketla_contract_plan_run(context, plan, [ketla_view_of(a(2:, l, 3:))], chain, alpha)
            call check_same(chain, alpha * times(a(:3, :3, 5), a(2:, l, 3:)), "a plan keeps a copy")
        end do
        call ketla_contract_plan_free(context, plan)
    end subroutine

    subroutine tensor_factors()
        ELEMENT :: a(2, 3, 4), left(2, 4, 3), right(3, 3), rho(2, 3, 2, 3), v(2, 3, 6)
        ELEMENT :: matrix(8, 3), h(6, 6)
        real(wp) :: s(3), w(6)

        call draw(a)
        matrix = reshape(reshape(a, [2, 4, 3], order=[1, 3, 2]), [8, 3])
        call ketla_tensor_svd(context, a, "ijk", left, "ikx", s, right, "xj")
        call check_same(times(scaled(reshape(left, [8, 3]), s), right), matrix, "a = u s vh")
        call ketla_tensor_qr(context, a, "ijk", left, "ikx", right, "jx")
        call check_same(times(reshape(left, [8, 3]), transpose(right)), matrix, "a = q r")
        call ketla_tensor_lq(context, a, "ijk", right, "jx", left, "ikx")
        call check_same(times(reshape(left, [8, 3]), transpose(right)), matrix, "a = l q")
        call draw(h)
        h = h + adjoint(h)
        rho = reshape(h, shape(rho))
        call ketla_tensor_eigh(context, rho, "ijkl", w, v, "ijx")
        call check_same(times(scaled(reshape(v, [6, 6]), w), adjoint(reshape(v, [6, 6]))), h, &
                        "rho = v w v^H")
    end subroutine

    subroutine ragged_batches()
        integer, parameter :: n(2) = [4, 3]
        ELEMENT, target :: a(4, 4, 2), u(4, 4, 2), vh(4, 4, 2), c(4, 4, 2)
        real(wp), target :: s(4, 2), kept(4, 2)
        type(ketla_view) :: blocks(2), left(2), values(2), right(2), sums(2)
        type(ketla_ragged_plan) :: plan
        type(ketla_report) :: report
        integer :: i, ranks(2)

        call draw(a)
        do i = 1, 2
            blocks(i) = ketla_view_of(a(:n(i), :n(i), i))
            left(i) = ketla_view_of(u(:n(i), :n(i), i))
            values(i) = ketla_view_of(s(:n(i), i))
            right(i) = ketla_view_of(vh(:n(i), :n(i), i))
            sums(i) = ketla_view_of(c(:n(i), :n(i), i))
        end do
        call ketla_ragged_qr(context, blocks, left, right)
        call check_same(times(u(:3, :3, 2), vh(:3, :3, 2)), a(:3, :3, 2), "a = q r")
        call ketla_ragged_lq(context, blocks, left, right)
        call check(all(abs(u(1, 2:, 1)) <= 0), "l is lower triangular")
        c = a
        call ketla_ragged_gemm(context, [left(2), left], [right(2), right], [2, 1, 2], sums, &
                               [complex(c_double) :: 1, 2, 3], (-1.0_c_double, 0.0_c_double))
        call check_same(c(:, :, 1), a(:, :, 1), "2 l q - a = a")
        call check_same(c(:3, :3, 2), 3 * a(:3, :3, 2), "l q + 3 l q - a = 3 a")

        s = 0
        call ketla_ragged_svd(context, blocks, left, values, right)
        call check_same(times(scaled(u(:, :, 1), s(:, 1)), vh(:, :, 1)), a(:, :, 1), "a = u s vh")
        call ketla_plan_ragged_svd(context, blocks, ketla_truncation(max_rank=4), plan, ranks, &
                                   report=report)
        call check(sum(ranks) == 4 .and. report%rank == 4 .and. &
                   minval([s(:ranks(1), 1), s(:ranks(2), 2)]) > &
                   maxval([s(ranks(1) + 1:, 1), s(ranks(2) + 1:, 2)]), "the largest four are kept")
        c = u
        u = 0
        call ketla_ragged_plan_extract(context, plan, ketla_slice(left, 2, 1, ranks), &
                                       [(ketla_view_of(kept(:ranks(i), i)), i=1, 2)])
        call check_same(scaled(u(:, :ranks(1), 1), kept(:ranks(1), 1)), &
                        scaled(c(:, :ranks(1), 1), s(:ranks(1), 1)), "the leading vectors come out")
        call ketla_ragged_plan_free(context, plan)

        call ketla_ragged_gemm(context, blocks, ketla_adjoint(blocks), [1, 2], sums)
        call ketla_plan_ragged_eigh(context, sums, ketla_truncation(max_rank=4), plan, ranks)
        call ketla_ragged_plan_extract(context, plan, &
                                       values=[(ketla_view_of(kept(:ranks(i), i)), i=1, 2)])
        call ketla_ragged_plan_free(context, plan)
        call check(abs(kept(1, 2) - s(1, 2)**2) <= 10 * tolerance, "a a^H has the squares")
        call ketla_ragged_eigh(context, sums, values, left)
        call check_same(times(scaled(u(:, :, 1), s(:, 1)), adjoint(u(:, :, 1))), &
                        times(a(:, :, 1), adjoint(a(:, :, 1))), "a a^H = v w v^H")
    end subroutine

    subroutine resident_tensors()
        ELEMENT, target :: a(5, 3), fetched(3, 2), q(5, 3), r(3, 3)
        type(ketla_view) :: held, held_q, held_r

        call draw(a)
        call ketla_alloc(context, DTYPE, shape(a), held)
        call ketla_alloc(context, DTYPE, ketla_shape(held), held_q)
        call ketla_alloc(context, DTYPE, [3, 3], held_r)
        call ketla_copy(context, ketla_view_of(a), held)
        call ketla_copy(context, ketla_adjoint(ketla_slice(held, 1, 3, 4)), ketla_view_of(fetched))
        call check_same(fetched, adjoint(a(3:4, :)), "a slice of a tensor comes back")
        call ketla_qr(context, held, held_q, ketla_view_of(r))
        call ketla_contract(context, ketla_conjugate(held_q), "ki", held, "kj", held_r, "ij")
        call ketla_context_wait(context)
        call ketla_copy(context, held_q, ketla_view_of(q))
        call check_same(times(q, r), a, "a = q r")
        call ketla_copy(context, held_r, ketla_view_of(q(:3, :)))
        call check_same(q(:3, :), r, "q^H a = r")
        call ketla_free(context, held)
        call ketla_free(context, held)
        call ketla_free(context, held_q)
        call ketla_free(context, held_r)
    end subroutine

#undef ELEMENT
#undef DTYPE
#undef IS_COMPLEX
