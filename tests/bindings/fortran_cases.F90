! The cases of the suite `fortran`. Expected values come from Fortran's own array arithmetic.
module checks
    use, intrinsic :: iso_c_binding
    use ketla
    implicit none

    type(ketla_context) :: context

    interface
        subroutine fortran_check(holds, claim) bind(c)
            import
            logical(c_bool), value :: holds
            character(kind=c_char), intent(in) :: claim(*)
        end subroutine

        type(c_ptr) function fortran_backend() bind(c)
            import
        end function
    end interface

contains

    subroutine check(holds, claim)
        logical, intent(in) :: holds
        character(*), intent(in) :: claim

        call fortran_check(logical(holds, c_bool), claim//c_null_char)
    end subroutine

    subroutine check_error(status, expected, text)
        integer, intent(in) :: status, expected
        character(*), intent(in) :: text

        call check(status == expected .and. index(ketla_error_message(context), text) > 0, &
                   "the error '"//ketla_error_message(context)//"' is one about '"//text//"'")
    end subroutine

    subroutine check_refused(status, text)
        integer, intent(in) :: status
        character(*), intent(in) :: text

        call check_error(status, KETLA_ERROR_ARGUMENT, text)
    end subroutine
end module

module cases_f32
#define ELEMENT real(c_float)
#define DTYPE KETLA_F32
#include "fortran_typed.F90"
end module

module cases_f64
#define ELEMENT real(c_double)
#define DTYPE KETLA_F64
#include "fortran_typed.F90"
end module

module cases_c64
#define ELEMENT complex(c_float)
#define DTYPE KETLA_C64
#define IS_COMPLEX
#include "fortran_typed.F90"
end module

module cases_c128
#define ELEMENT complex(c_double)
#define DTYPE KETLA_C128
#define IS_COMPLEX
#include "fortran_typed.F90"
end module

module cases_untyped
    use checks
    implicit none

contains

    subroutine parts_and_components()
        type site
            real(c_double) :: charge
            complex(c_double) :: amplitude
        end type
        type(site), target :: sites(3, 2)
        complex(c_double), target :: z(3, 2), copied(3, 2), column(2)
        real(c_double), target :: part(3, 2), deep(2, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 3)
        real(c_double) :: shallow(2, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 2)
        integer :: i, status

        z = reshape([(cmplx(i, 10 * i, c_double), i=1, 6)], shape(z))
        sites%charge = -real(z)
        sites%amplitude = z
        call ketla_copy(context, ketla_view_of(z%im), ketla_view_of(part))
        call check(all(abs(part - aimag(z)) <= 0), "a view of z%im has the imaginary parts")
        call ketla_copy(context, ketla_view_of(sites%charge), ketla_view_of(part))
        call check(all(abs(part + real(z)) <= 0), "a view of a component has its values")
        ! A compiler may pass this one as it is, or as a copy.
        call ketla_copy(context, sites%amplitude, copied, status)
        if (status == KETLA_OK) call check(all(abs(copied - z) <= 0), "its copy has its values")
        if (status /= KETLA_OK) call check_refused(status, "not whole elements")

        call ketla_copy(context, ketla_view_of(sites%amplitude), ketla_view_of(copied), status)
        call check_refused(status, "source has strides that are not whole elements")
        call ketla_copy(context, ketla_view_of(sites(::2, :)%amplitude), &
                        ketla_view_of(copied(:2, :)), status)
        call check_refused(status, "source has strides that are not whole elements")
        call ketla_copy(context, ketla_view_of(sites(::2, 2)%amplitude), ketla_view_of(column))
        call check(all(abs(column - z(::2, 2)) <= 0), "whole strides of a component are taken")

        deep = reshape([(i, i=1, size(deep))], shape(deep))
        associate (section => deep(:, :, :, 2:1:-1, :, :, :, :, :, :, :, :, :, :, 3:1:-2))
            call ketla_copy(context, section, shallow)
            call check(all(abs(shallow - section) <= 0), "a section of rank 15 is copied")
        end associate
    end subroutine

    integer(c_int) function count_call(user, stage, fraction) bind(c)
        type(c_ptr), value :: user, stage
        real(c_double), value :: fraction
        integer, pointer :: calls

        call c_f_pointer(user, calls)
        if (c_associated(stage) .and. fraction >= 0) calls = calls + 1
        count_call = 0
    end function

    ! An optimiser that does not know of these writes keeps the zeros.
    subroutine writes_through_options()
        real(c_double), target :: of_svd(2), of_eigh(2)
        type(ketla_matrix), target :: first, second
        type(ketla_context) :: counted
        integer, target :: calls
        real(c_double) :: a(2, 2), s(1), w(2)

        a = reshape([3, 0, 0, 2], shape(a))
        of_svd = 0
        of_eigh = 0
        calls = 0
        first = ketla_matrix(c_loc(of_svd), 2, 1, 1, 2, KETLA_F64)
        second = ketla_matrix(c_loc(of_eigh), 2, 1, 1, 2, KETLA_F64)
        call ketla_context_create(counted, ketla_string(fortran_backend()), &
            ketla_context_options(user=c_loc(calls), progress=c_funloc(count_call)))
        call ketla_svd_truncated(counted, a, ketla_truncation(max_rank=1, spectrum=c_loc(first)), &
                                 s=s)
        call ketla_eigh(counted, a, w, options=ketla_eigh_options(spectrum=c_loc(second)))
        call ketla_context_destroy(counted)
        call check(abs(of_svd(2) - 2) < 1e-14, "a truncation's spectrum is written")
        call check(abs(of_eigh(2) - 3) < 1e-14, "the spectrum of eigh is written")
        call check(calls > 0, "a callback's count is seen")
    end subroutine

    subroutine copy_assumed_size(a, b, status)
        real(c_double), intent(inout) :: a(3, *), b(3, *)
        integer, intent(out) :: status

        call ketla_copy(context, a, b, status)
    end subroutine

    subroutine bad_arguments()
        real(c_double), target :: a(3, 3), q(3, 3), s(3), cube(2, 2, 2), total
        real(c_double), pointer :: nothing(:, :)
        type(ketla_context) :: other
        type(ketla_context_info) :: info
        type(ketla_view) :: view, unset
        type(ketla_contract_plan) :: plan
        type(ketla_ragged_plan) :: batch
        integer :: status, ranks(1)

        call ketla_context_create(other, "nowhere", status=status)
        call check(status == KETLA_ERROR_UNAVAILABLE .and. &
                   index(ketla_error_message(other), "nowhere") > 0, "a bad spec is named")
        a = 1
        call ketla_svd(other, a, s=s, status=status)
        call check(status == KETLA_ERROR_ARGUMENT, "a context that does not exist is refused")
        call ketla_context_create(context, status=status)
        call check_refused(status, "exists already")

        call ketla_cholesky(context, -a, q, status=status)
        call check_error(status, KETLA_ERROR_NOT_DEFINITE, "ketla_cholesky")
        call ketla_svd(context, a, s=s(1:2), status=status)
        call check_refused(status, "ketla_svd")
        call ketla_contract(context, a, "ij", a, "jkl", q, "ik", status=status)
        call check_refused(status, 'b has rank 2, but the labels "jkl"')
        call ketla_contract(context, s, "i", s, "i", total, "i", status=status)
        call check_refused(status, "c has rank 0")
        call ketla_solve(context, a, cube, q, status=status)
        call check_refused(status, "b must have rank 1 or 2")
        call copy_assumed_size(a, q, status)
        call check_refused(status, "assumed-size")

        view = ketla_view_of(a)
        nothing => null()
        call ketla_qr(context, unset, ketla_view_of(q), status=status)
        call check_refused(status, "ketla_qr: a is a view that was never set")
        call ketla_qr(context, view, ketla_view_of(nothing), status=status)
        call check_refused(status, "q is a view that was never set")
        call ketla_qr(context, ketla_slice(view, 2, 2, 4), ketla_view_of(q), status=status)
        call check_refused(status, "a is a slice that leaves")
        call ketla_copy(context, ketla_transpose(ketla_view_of(cube)), view, status)
        call check_refused(status, "rank is not 2")
        call ketla_free(context, view, status)
        call check_refused(status, "ketla_tensor_free")
        call ketla_alloc(context, KETLA_F64, [2, -1], unset, status)
        call check_refused(status, "negative")
        call ketla_alloc(context, KETLA_F64, [2], unset)
        call ketla_alloc(context, KETLA_F64, [2], unset, status)
        call check_refused(status, "allocated already")
        call ketla_free(context, unset)

        call ketla_ragged_qr(context, [view, view], q=[ketla_view_of(q)], status=status)
        call check_refused(status, "q has 1 blocks, and must have 2")
        call ketla_ragged_qr(context, [view, unset], status=status)
        call check_refused(status, "a(2) is a view that was never set")
        call ketla_ragged_gemm(context, [view], [view], [2], [ketla_view_of(q)], status=status)
        call check_refused(status, "a target is not in c")
        call ketla_plan_ragged_svd(context, [view, view], ketla_truncation(), batch, ranks, &
                                   status=status)
        call check_refused(status, "ranks needs one entry")
        call ketla_ragged_plan_extract(context, batch, status=status)
        call check_refused(status, "does not exist")

        call ketla_contract_plan_run(context, plan, [view], q, status=status)
        call check_refused(status, "does not exist")
        call ketla_plan_einsum(context, "ij,jk", [view, view], plan, bound=[0], status=status)
        call check_refused(status, "bound names an operand")
        call ketla_plan_einsum(context, "ij,jk", [view, view], plan, bound=[1])
        call ketla_plan_einsum(context, "ij,jk", [view, view], plan, status=status)
        call check_refused(status, "exists already")
        call ketla_contract_plan_run(context, plan, [view, view], q, status=status)
        call check_refused(status, "not bound")
        call ketla_contract_plan_free(context, plan)

        call ketla_context_trim(context)
        call ketla_context_describe(context, info, status)
        call check(status == KETLA_OK .and. info%scratch_bytes == 0, "the context is still usable")
        call check(ketla_string(info%backend) == ketla_string(fortran_backend()), "it has a name")
    end subroutine
end module

subroutine fortran_case(number) bind(c)
    use cases_f32, only: run_f32 => run
    use cases_f64, only: run_f64 => run
    use cases_c64, only: run_c64 => run
    use cases_c128, only: run_c128 => run
    use cases_untyped
    implicit none
    integer(c_int), value :: number

    call ketla_context_create(context, ketla_string(fortran_backend()))
    select case (number)
    case (8)
        call parts_and_components()
    case (9)
        call bad_arguments()
    case (10)
        call writes_through_options()
    case default
        call run_f32(number)
        call run_f64(number)
        call run_c64(number)
        call run_c128(number)
    end select
    call ketla_context_destroy(context)
end subroutine
